export const rules = { controllers: [], providers: [] };

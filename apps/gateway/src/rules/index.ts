export const rules = { controllers: [] };

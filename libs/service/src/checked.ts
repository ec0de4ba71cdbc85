import { z } from 'zod';
import { Refusal } from '#contracts';

/** For what comes from code that is not the mesh's own, such as a worker's. */
export function checked<T>(schema: z.ZodType<T>, payload: unknown): T {
  const { data, error } = schema.safeParse(payload);
  if (error) throw new Refusal('invalid_request', z.prettifyError(error).slice(0, 1000));
  return data;
}

import { readFileSync } from 'node:fs';
import { z } from 'zod';

/** A setting that names a PEM file, read as its text. */
export const pemFile: z.ZodType<string | undefined> = z
  .string()
  .transform((path, ctx) => {
    try {
      return readFileSync(path, 'utf8');
    } catch (error) {
      ctx.addIssue((error as Error).message);
      return z.NEVER;
    }
  })
  .optional();

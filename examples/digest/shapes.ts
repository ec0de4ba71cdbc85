import { z } from 'zod';

// What the members hand to each other. A path is relative to the folder.

export const listing = z.object({ paths: z.array(z.string()), more: z.boolean() });
export type Listing = z.infer<typeof listing>;

export const summary = z.object({
  path: z.string(),
  quotes: z.array(z.string()),
  /** Why the document could not be read. */
  problem: z.string().optional(),
});
export type Summary = z.infer<typeof summary>;

/** A document that does not bear out its summary. */
export const objection = z.object({ path: z.string(), reason: z.string() });
export type Objection = z.infer<typeof objection>;

/** Fails the task at once. Any other error is tried again. */
export class PermanentError extends Error {
  readonly retryable = false;
}

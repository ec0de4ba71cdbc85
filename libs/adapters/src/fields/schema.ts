import type { JsonSchema } from '#contracts';
import { checkerFor, toJsonSchema } from '#contracts/schemas';

export type Fits = (result: unknown) => boolean;

/** Whether a result meets a file's `output_schema`. The worker checks that too, and says what is wrong. */
export function fitsOf(schema: unknown): Fits {
  let check: ReturnType<typeof checkerFor> | undefined;
  return (result) =>
    !schema || (check ??= checkerFor(toJsonSchema(schema as JsonSchema)))(result, 'result') === undefined;
}

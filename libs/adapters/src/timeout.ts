import { z } from 'zod';
import { parseDuration, Refusal, refusalOr } from '#contracts';

/** A timer overflows soon after. */
const LONGEST = '24d';

/** The `timeout` of a file, such as `30s`. */
export const timeoutField = z.coerce.string().superRefine((text, ctx) => {
  const millis = refusalOr(() => parseDuration(text));
  if (millis instanceof Refusal) ctx.addIssue(millis.message);
  else if (millis === 0 || millis > parseDuration(LONGEST)) ctx.addIssue(`must be from 1ms to ${LONGEST}`);
});

/** Gives `work` a signal that aborts with `outer`, or at the timeout. Then it throws why, whatever `work` throws. */
export async function within<T>(
  timeout: string,
  what: string,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const limit = new AbortController();
  const pass = (): void => limit.abort(outer?.reason);
  const late = (): void =>
    limit.abort(new DOMException(`${what} took longer than its timeout of ${timeout}`, 'TimeoutError'));
  const timer = setTimeout(late, parseDuration(timeout));
  outer?.addEventListener('abort', pass);
  try {
    return await work(limit.signal);
  } catch (error) {
    throw limit.signal.aborted ? limit.signal.reason : error;
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', pass);
  }
}

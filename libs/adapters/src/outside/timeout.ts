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

/** A signal that aborts with `outer` or at the timeout, unless it is cleared first. */
export function limitOf(
  timeout: string,
  what: string,
  outer?: AbortSignal,
): { signal: AbortSignal; clear: () => void } {
  outer?.throwIfAborted();
  const limit = new AbortController();
  const pass = (): void => limit.abort(outer?.reason);
  const timer = setTimeout(() => limit.abort(tooLong(what, timeout)), parseDuration(timeout));
  outer?.addEventListener('abort', pass);
  const clear = (): void => {
    clearTimeout(timer);
    outer?.removeEventListener('abort', pass);
  };
  return { signal: limit.signal, clear };
}

export const tooLong = (what: string, timeout: string): Error =>
  new DOMException(`${what} took longer than its timeout of ${timeout}`, 'TimeoutError');

/** Gives `work` such a signal. Once that has aborted it throws why, whatever `work` throws. */
export async function within<T>(
  timeout: string,
  what: string,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { signal, clear } = limitOf(timeout, what, outer);
  try {
    return await work(signal);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clear();
  }
}

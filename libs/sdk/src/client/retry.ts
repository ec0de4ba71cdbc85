import { setTimeout as sleep } from 'node:timers/promises';
import { Setback } from './gateway.js';

const FIRST_PAUSE_MILLIS = 100;
const LONGEST_PAUSE_MILLIS = 3000;

/** Waits before the next try, or throws what the caller should see if there is to be none. */
export async function backOff(failure: unknown, tries: number, deadline: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  if (!(failure instanceof Setback)) throw failure;
  const left = deadline - performance.now();
  if (left <= failure.retryAfterMillis) throw failure.error;
  // The jitter keeps clients that lost the same gateway from coming back all at once.
  const millis = Math.min(FIRST_PAUSE_MILLIS * 2 ** tries, LONGEST_PAUSE_MILLIS) * (0.5 + Math.random() / 2);
  await pause(Math.min(left, failure.retryAfterMillis + millis), signal);
}

/** An abort throws the signal's own reason. */
export async function pause(millis: number, signal?: AbortSignal): Promise<void> {
  await sleep(millis, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** One try's connection. It is dropped when the caller aborts, or when the other side stays silent. */
export class Attempt {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  // AbortSignal.any would leave something on a long-lived signal for every request.
  constructor(private readonly caller?: AbortSignal) {
    caller?.throwIfAborted();
    caller?.addEventListener('abort', this.close);
  }

  /** `io` must be tied to `signal`. */
  async within<T>(millis: number, io: Promise<T>): Promise<T> {
    const timer = this.dropAfter(millis);
    try {
      return await io;
    } finally {
      clearTimeout(timer);
    }
  }

  dropAfter(millis: number): NodeJS.Timeout {
    return setTimeout(() => this.controller.abort(new Error('it does not answer')), millis);
  }

  readonly close = (): void => {
    this.caller?.removeEventListener('abort', this.close);
    this.controller.abort();
  };
}

/** Makes attempts until one gets through, or `retryMillis` have passed since the first failed. */
export async function retrying<T>(
  retryMillis: number,
  signal: AbortSignal | undefined,
  once: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  let deadline: number | undefined;
  for (let tries = 0; ; tries++) {
    const attempt = new Attempt(signal);
    try {
      return await once(attempt).finally(attempt.close);
    } catch (failure) {
      await backOff(failure, tries, (deadline ??= performance.now() + retryMillis), signal);
    }
  }
}

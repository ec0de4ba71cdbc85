import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';

type OnError = (error: unknown) => void;

const LONGEST_TURN = 10;

/** Waits for the time, or until the signal aborts. */
export async function pause(millis: number, signal?: AbortSignal): Promise<void> {
  await delay(millis, undefined, { signal }).catch(() => undefined);
}

/** Runs a job, and again a pause after each run, until the signal aborts. A run that fails does not end it. */
export async function keepRunning(job: () => unknown, signal: AbortSignal, onError: OnError, gap = 250): Promise<void> {
  while (!signal.aborted) {
    try {
      await job();
    } catch (error) {
      onError(error);
    }
    await pause(gap, signal);
  }
}

/** As `keepRunning`, with a pause before the first run too. */
export function every(millis: number, signal: AbortSignal, job: () => unknown, onError: OnError): void {
  void pause(millis, signal).then(() => keepRunning(job, signal, onError, millis));
}

/** Makes a job run once at a time. A call gets a run that starts after it, shared with the other calls that wait. */
export function serially<T>(job: () => Promise<T>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  const run = (): Promise<T> => {
    next = undefined;
    return job();
  };
  return () => (last = next ??= last.then(run, run));
}

/** A timer that keeps the earliest time that it is asked for. */
export class Timer {
  private timer?: NodeJS.Timeout;
  private due = Infinity;

  constructor(private readonly ring: () => void) {}

  within(millis: number): void {
    const due = performance.now() + millis;
    if (due >= this.due) return;
    this.cancel();
    this.due = due;
    this.timer = setTimeout(() => {
      this.due = Infinity;
      this.ring();
    }, millis);
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.due = Infinity;
  }
}

let turn: { began: number; ended: Promise<void> } | undefined;

/** Gives something to wait for if this turn of the event loop has run long, so that busy handlers starve no lease. */
export function overdueTurn(): Promise<void> | undefined {
  const now = performance.now();
  turn ??= { began: now, ended: nextTurn().then(() => (turn = undefined)) };
  return now - turn.began > LONGEST_TURN ? turn.ended : undefined;
}

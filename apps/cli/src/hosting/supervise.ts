import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '#telemetry';
import { unlessAborted } from './signals.js';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;

export interface Child {
  exited: Promise<void>;
  stop: () => Promise<void>;
}

export interface Supervised<T> {
  readonly current: T;
  close: () => Promise<void>;
}

interface Supervision<T> {
  name: string;
  /** Must leave no process behind when it fails. */
  start: (previous?: T) => Promise<T>;
  onRestart?: () => void;
  /** Ends the restarting. Abort it before calling `close`. */
  closing: AbortSignal;
  log: Logger;
}

/** Starts a child, and again whenever it dies. Only a failure of the first start is the caller's. */
export async function supervise<T extends Child>(supervision: Supervision<T>): Promise<Supervised<T>> {
  const { name, start, onRestart, closing, log } = supervision;
  let current = await start();

  async function keepAlive(): Promise<never> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const since = Date.now();
      await unlessAborted(current.exited, closing);
      if (Date.now() - since > LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
      await delay(pause, undefined, { signal: closing });
      log.warn(`${name} has stopped; starting it again`);
      try {
        current = await start(current);
        onRestart?.();
      } catch (error) {
        closing.throwIfAborted();
        log.error(`${name} could not be restarted: ${(error as Error).message}`);
      }
    }
  }
  // It ends only by `closing`.
  const keeping = keepAlive().catch(() => undefined);

  return {
    get current() {
      return current;
    },
    close: () => keeping.then(() => current.stop()),
  };
}

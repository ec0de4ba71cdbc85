import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '#contracts';

/** Waits for the time, or until the signal aborts. */
export async function pause(millis: number, signal?: AbortSignal): Promise<void> {
  await delay(millis, undefined, { signal }).catch(() => undefined);
}

/** Tries again after each temporary refusal, while `wanted` holds. Every request in the mesh is safe to repeat. */
export async function persist<T>(attempt: () => Promise<T>, wanted: () => boolean): Promise<T> {
  for (let wait = 20; ; wait = Math.min(wait * 2, 250)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Refusal && error.temporary && wanted())) throw error;
      await pause(wait);
    }
  }
}

/** Runs a job with a pause before each run, until the signal aborts. A run that fails does not end it. */
export function every(
  millis: number,
  signal: AbortSignal,
  job: () => unknown,
  onError: (error: unknown) => void,
): void {
  const loop = async (): Promise<void> => {
    for (;;) {
      await pause(millis, signal);
      if (signal.aborted) return;
      try {
        await job();
      } catch (error) {
        onError(error);
      }
    }
  };
  void loop();
}

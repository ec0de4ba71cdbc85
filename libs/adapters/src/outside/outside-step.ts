import type { Context, Step } from '#sdk';
import { Busy } from './failures.js';
import { PermanentError } from './permanent-error.js';

const MAX_WAITS = 10;

interface Outcome<T> {
  value?: T;
  /** Why the step is to be made again. A new step would have a new key. */
  again?: { key: string; wait?: number; after_run?: number };
}

/**
 * A step that calls something outside, always under one key. While that is busy, the run waits on no worker. A value
 * that is not `sound` is given all the same, so that the run fails for it, but a retry asks again.
 */
export async function outsideStep<T>(
  ctx: Context,
  first: string,
  work: (step: Step & { name: string }) => Promise<T>,
  sound: (value: T) => boolean = () => true,
): Promise<T> {
  let known: string | undefined;
  for (let tries = 1, waits = 0; ; tries++) {
    const name = tries === 1 ? first : `${first}, try ${tries}`;
    const { value, again } = await ctx.step(name, async (step): Promise<Outcome<T>> => {
      const key = known ?? step.idempotency_key;
      try {
        const value = await work({ ...step, name, idempotency_key: key });
        return { value, again: sound(value) ? undefined : { key, after_run: ctx.run.number } };
      } catch (error) {
        if (!(error instanceof Busy)) throw error;
        if (waits === MAX_WAITS) throw new PermanentError(`${error.message} (after ${MAX_WAITS} waits)`);
        await ctx.emit(`${error.message} (waiting ${Math.ceil(error.millis / 1000)}s, as it asks)`);
        return { again: { key, wait: error.millis } };
      }
    });
    if (!again || again.after_run === ctx.run.number) return value as T;
    known = again.key;
    if (again.wait === undefined) continue;
    waits += 1;
    await ctx.sleep(name, `${again.wait}ms`);
  }
}

import type { Context } from '#sdk';
import { PermanentError } from './permanent-error.js';

const MAX_WAITS = 10;
const LONGEST_WAIT = 3_600_000;

/** A remote's request to be called later. */
export class Busy extends Error {
  constructor(
    message: string,
    readonly millis: number,
  ) {
    super(message);
  }
}

/** What an HTTP status other than success means for a run. */
export function failureOf({ status, headers }: Response, message: string): Error {
  const millis = [429, 503].includes(status) ? retryAfter(headers.get('retry-after') ?? '') : NaN;
  if (millis > LONGEST_WAIT) return new PermanentError(`${message} (it asks for a wait of more than an hour)`);
  if (!Number.isNaN(millis)) return new Busy(message, Math.max(millis, 1000));
  return status >= 500 || [408, 425, 429].includes(status) ? new Error(message) : new PermanentError(message);
}

/** Seconds, or an HTTP date. */
function retryAfter(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Math.ceil(Number(text) * 1000);
  return /^[A-Z]/.test(text) ? Date.parse(text) - Date.now() : NaN;
}

type Step = Parameters<Parameters<Context['step']>[1]>[0] & { name: string };

/** A step that, while its remote is busy, waits on no worker and is made again under the same key. */
export async function patientStep<T>(ctx: Context, first: string, work: (step: Step) => Promise<T>): Promise<T> {
  let key: string | undefined;
  for (let waits = 0; ; waits++) {
    const name = waits === 0 ? first : `${first}, try ${waits + 1}`;
    const outcome = await ctx.step(name, async (step) => {
      const idempotency_key = key ?? step.idempotency_key;
      try {
        return { value: await work({ ...step, name, idempotency_key }) };
      } catch (error) {
        if (!(error instanceof Busy)) throw error;
        if (waits === MAX_WAITS) throw new PermanentError(`${error.message} (after ${MAX_WAITS} waits)`);
        await ctx.emit(`${error.message} (waiting ${Math.ceil(error.millis / 1000)}s, as it asks)`);
        return { busy: { millis: error.millis, idempotency_key } };
      }
    });
    if (!outcome.busy) return outcome.value;
    key = outcome.busy.idempotency_key;
    await ctx.sleep(name, `${outcome.busy.millis}ms`);
  }
}

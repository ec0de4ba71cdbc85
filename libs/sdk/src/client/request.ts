import { badResponse, readJson, send, type Call, type Gateway } from './gateway.js';
import { Attempt, backOff } from './retry.js';

/** How long the gateway may take to answer, beyond any wait that it was asked for. */
export const ANSWER_MILLIS = 20_000;

interface RequestOptions {
  signal?: AbortSignal;
  /** How long the gateway is asked to hold its answer. */
  waitMillis?: number;
}

async function exchange(gateway: Gateway, call: Call, signal: AbortSignal): Promise<unknown> {
  const response = await send(gateway, call, signal);
  const body = await readJson(gateway, response);
  if (body === undefined) throw badResponse(gateway, response);
  return body;
}

/** Sends the same call until it is answered, or the time for retries is up. */
export async function request<T>(gateway: Gateway, call: Call, options: RequestOptions = {}): Promise<T> {
  const { signal, waitMillis = 0 } = options;
  const due = performance.now() + waitMillis;
  let deadline: number | undefined;
  for (let tries = 0; ; tries++) {
    const wait = Math.max(0, Math.ceil(due - performance.now()));
    const query = { ...call.query, wait: wait > 0 ? `${wait}ms` : undefined };
    const attempt = new Attempt(signal);
    try {
      return (await attempt.within(wait + ANSWER_MILLIS, exchange(gateway, { ...call, query }, attempt.signal))) as T;
    } catch (failure) {
      deadline ??= Math.min(performance.now(), due) + gateway.retryMillis;
      await backOff(failure, tries, deadline, signal);
    } finally {
      attempt.close();
    }
  }
}

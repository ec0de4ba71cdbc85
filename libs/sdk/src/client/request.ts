import { badResponse, readJson, send, Setback, type Call, type Gateway } from './gateway.js';
import { Attempt, backOff } from './retry.js';

/** How long the gateway may take to answer, beyond any wait that it was asked for. */
export const ANSWER_MILLIS = 20_000;
/** A long wait is made of requests this long, as fetch and proxies give up on a slow response. */
export const POLL_MILLIS = 25_000;

interface RequestOptions {
  signal?: AbortSignal;
  /** How long the gateway is asked to hold its answer. */
  waitMillis?: number;
  /** Is told when the first try has failed, and when a later one gets through. */
  onConnection?: (connected: boolean) => void;
}

async function exchange(gateway: Gateway, call: Call, signal: AbortSignal): Promise<unknown> {
  const response = await send(gateway, call, signal);
  const body = await readJson(gateway, response);
  if (body === undefined) throw badResponse(gateway, response);
  return body;
}

/** Sends the same call until it is answered, or the time for retries is up. */
export async function request<T>(gateway: Gateway, call: Call, options: RequestOptions = {}): Promise<T> {
  const { signal, waitMillis = 0, onConnection } = options;
  const due = performance.now() + waitMillis;
  let deadline: number | undefined;
  for (let tries = 0; ; tries++) {
    const wait = Math.max(0, Math.ceil(due - performance.now()));
    const query = { ...call.query, wait: wait > 0 ? `${wait}ms` : undefined };
    const attempt = new Attempt(signal);
    try {
      const body = await attempt.within(wait + ANSWER_MILLIS, exchange(gateway, { ...call, query }, attempt.signal));
      if (tries > 0) onConnection?.(true);
      return body as T;
    } catch (failure) {
      if (failure instanceof Setback && tries === 0 && !signal?.aborted) onConnection?.(false);
      deadline ??= Math.min(performance.now(), due) + gateway.retryMillis;
      await backOff(failure, tries, deadline, signal);
    } finally {
      attempt.close();
    }
  }
}

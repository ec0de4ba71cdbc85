import type { Problem } from '#contracts';
import { searchOf, type Params } from '../place.js';
import { remembered, Store } from '../store.js';

const ANSWER_MILLIS = 20_000;

export const token = remembered('token');

/** Why the reader was signed out, or could not be signed in. */
export const signInFault = new Store<string | null>(null);

/** Whether the gateway answered the latest request. */
export const reachable = new Store(true);

export class ApiError extends Error {
  constructor(
    /** 0 if there was no answer. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Whether the same request may succeed later. */
export const isTemporary = (error: unknown): boolean =>
  !(error instanceof ApiError) || error.status === 0 || error.status === 429 || error.status >= 500;

export interface Call {
  method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Such as `/v1/tasks`. What a user or an agent named must be encoded. */
  path: string;
  query?: Params;
  body?: unknown;
  /** Makes a move safe to send again. */
  key?: string;
  signal?: AbortSignal;
}

/** Resolves to a successful response, whose body is still to be read. */
export async function send({ method, path, query, body, key, signal }: Call, bearer = token.get()): Promise<Response> {
  const headers = new Headers(body === undefined ? {} : { 'content-type': 'application/json' });
  if (bearer !== null) headers.set('authorization', `Bearer ${bearer}`);
  if (key !== undefined) headers.set('idempotency-key', key);
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), ANSWER_MILLIS);
  const response = await fetch(`.${path}${searchOf(query)}`, {
    method,
    headers,
    body: JSON.stringify(body),
    cache: 'no-store',
    signal: signal ? AbortSignal.any([signal, silence.signal]) : silence.signal,
  }).catch(() => undefined);
  clearTimeout(timer);
  signal?.throwIfAborted();

  // 502 and 504 are what a proxy says while the gateway is away.
  const answered = response !== undefined && response.status !== 502 && response.status !== 504;
  reachable.set(answered);
  if (!answered) throw new ApiError(0, 'The gateway does not answer.');
  if (response.ok) return response;

  if (response.status === 401 && bearer !== null && bearer === token.get()) {
    signInFault.set('Your token is no longer valid. Sign in to go on where you were.');
    token.set(null);
  }
  const problem = (await response.json().catch(() => null)) as Partial<Problem> | null;
  throw new ApiError(response.status, problem?.detail ?? `The gateway answered ${response.status}.`);
}

export async function request<T>(call: Call, bearer?: string | null): Promise<T> {
  const response = await send(call, bearer);
  return (response.status === 204 ? null : await response.json()) as T;
}

export const taskPath = (taskId: string, rest = ''): string => `/v1/tasks/${encodeURIComponent(taskId)}${rest}`;

import type { Problem } from '#contracts';
import { HandbrainError } from './error.js';

// One try at one request, and what its failure means.

export interface Gateway {
  url: string;
  token: string;
  /** How long a failing request is tried again. */
  retryMillis: number;
  fetch?: typeof fetch;
}

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  body?: string | ReadableStream<Uint8Array>;
}

/** A failure that another try may cure. */
export class Setback extends Error {
  constructor(
    readonly error: HandbrainError,
    readonly retryAfterMillis: number = 0,
  ) {
    super(error.message);
  }
}

// 502 and 504 are what a proxy says while the gateway is away.
const TEMPORARY = [429, 502, 503, 504];

/** Another try would meet the same certificate. */
const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/;

/** With any other `redirect` or `window`, fetch keeps a copy of all that it has sent. */
const STREAMED = { duplex: 'half', redirect: 'error', window: null } as const;

/** Awaits I/O, whose every failure is a setback. */
export async function overNetwork<T>({ url }: Gateway, io: Promise<T>): Promise<T> {
  try {
    return await io;
  } catch (cause) {
    const detail = ((cause as Error).cause ?? cause) as NodeJS.ErrnoException;
    const message = `Cannot reach the mesh at ${url}: ${detail.message || String(detail.code)}`;
    if (UNTRUSTED.test(String(detail.code)))
      throw new HandbrainError(null, 'unreachable', `${message}. For a private CA, set HANDBRAIN_CA`, { cause });
    throw new Setback(new HandbrainError(null, 'unreachable', message, { cause }));
  }
}

export function badResponse({ url }: Gateway, { status, headers }: Response): HandbrainError {
  const message = `${url} did not answer as a Handbrain gateway: ${status}, ${headers.get('content-type') ?? 'no content'}`;
  return new HandbrainError(status, 'bad_response', message);
}

/** The body, or undefined if it is not JSON. */
export async function readJson(gateway: Gateway, response: Response): Promise<unknown> {
  const text = await overNetwork(gateway, response.text());
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Resolves to a successful response, whose body is still to be read. */
export async function send(gateway: Gateway, call: Call, signal: AbortSignal): Promise<Response> {
  const url = new URL(gateway.url + call.path);
  for (const [name, value] of Object.entries(call.query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const headers = {
    authorization: `Bearer ${gateway.token}`,
    ...(call.body !== undefined && { 'content-type': 'application/json' }),
    ...call.headers,
  };
  // Following a redirect would turn a POST into a GET.
  const manner = typeof call.body === 'object' ? STREAMED : ({ redirect: 'manual' } as const);
  const request = (gateway.fetch ?? fetch)(url, { method: call.method, headers, body: call.body, signal, ...manner });
  const response = await overNetwork(gateway, request);
  if (response.ok) return response;

  const problem = (await readJson(gateway, response)) as Partial<Problem> | undefined;
  const error =
    problem?.code && problem.detail
      ? new HandbrainError(response.status, problem.code, problem.detail)
      : badResponse(gateway, response);
  if (!TEMPORARY.includes(response.status)) throw error;
  throw new Setback(error, Number(response.headers.get('retry-after')) * 1000 || 0);
}

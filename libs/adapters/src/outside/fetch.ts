import { MAX_SPILLED_BYTES } from '#contracts';
import { PermanentError } from './permanent-error.js';

export interface Endpoint {
  url: string;
  headers?: Record<string, string>;
  /** Those that count as its own, beside that of `url`. */
  origins?: string[];
}

/** The largest value, with room for base64 and an envelope. */
export const MAX_BODY_BYTES = 2 * MAX_SPILLED_BYTES;
const MAX_REDIRECTS = 5;

let loading: Promise<typeof fetch> | undefined;

/** Node's own `fetch` gives up after 300 s of silence, whatever its signal allows. */
async function loadPatientFetch(): Promise<typeof fetch> {
  const undici = await import('undici');
  const dispatcher = new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return (url, init) => undici.fetch(url as URL, { ...(init as object), dispatcher }) as Promise<never>;
}

export const isOwn = ({ url, origins = [] }: Endpoint, origin: string): boolean =>
  origin === new URL(url).origin || origins.includes(origin);

/**
 * A `fetch` for what lies outside the mesh. The endpoint's headers go to its own origins alone, and no redirect leaves
 * an origin. `limit` bounds a body, also one that calls itself a stream. Only the caller's signal bounds the time.
 */
export function fetchFor(endpoint: Endpoint, limit = MAX_BODY_BYTES): typeof fetch {
  return async (input, init = {}) => {
    const url = new URL(input instanceof Request ? input.url : input);
    // Errors name no more than this, as a path or a query may hold a secret.
    const { origin, protocol } = url;
    if (!/^https?:$/.test(protocol)) throw new PermanentError(`Only http and https are called, and not ${protocol}`);
    const headers = new Headers(init.headers);
    if (isOwn(endpoint, origin))
      for (const [name, value] of Object.entries(endpoint.headers ?? {})) headers.set(name, value);
    const response = await follow(url, { ...init, headers: [...headers], redirect: 'manual' });
    const { ok, status, statusText } = response;
    // A refusal is read whole.
    const most = ok ? limit : Math.min(limit, MAX_BODY_BYTES);
    const body = response.body && bounded(response.body, most, origin, init.signal);
    return new Response(body, { status, statusText, headers: [...response.headers] });
  };
}

async function follow(url: URL, init: RequestInit, redirects = 0): Promise<Response> {
  const send = await (loading ??= loadPatientFetch());
  const response = await send(url, init).catch((error: unknown) => {
    throw explained(`Cannot reach ${url.origin}`, error, init.signal);
  });
  const { status } = response;
  const location = response.headers.get('location');
  if (location === null || ![301, 302, 303, 307, 308].includes(status)) return response;
  await response.body?.cancel().catch(() => undefined);
  const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
  const refuse = (why: string): Error => new PermanentError(`${url.origin} redirects ${why}`);
  if (next?.origin !== url.origin) throw refuse(`to another origin, which is not followed: ${next?.origin ?? 'none'}`);
  if (redirects === MAX_REDIRECTS) throw refuse(`more than ${MAX_REDIRECTS} times`);
  // A browser would turn a POST into a GET on 301 and 302 too, and lose its body.
  return follow(next, status === 303 ? { ...init, method: 'GET', body: null } : init, redirects + 1);
}

function bounded(
  body: ReadableStream<Uint8Array>,
  limit: number,
  origin: string,
  signal?: AbortSignal | null,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  let bytes = 0;

  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read().catch((error: unknown) => {
        throw explained(`The answer from ${origin} broke off`, error, signal);
      });
      if (done) {
        controller.close();
        return;
      }
      bytes += value.length;
      if (bytes > limit) {
        await reader.cancel().catch(() => undefined);
        throw new PermanentError(`${origin} sent a body of more than ${limit} bytes`);
      }
      controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

/** "fetch failed" and "terminated" say nothing. Their innermost cause does. */
function explained(what: string, error: unknown, signal?: AbortSignal | null): unknown {
  if (signal?.aborted) return signal.reason;
  let cause = error as Error;
  while (cause.cause instanceof Error) cause = cause.cause;
  const causes = (cause as Partial<AggregateError>).errors ?? [cause];
  return new Error(`${what}: ${causes.map(({ message }: Error) => message.trim()).join(', ')}`, { cause: error });
}

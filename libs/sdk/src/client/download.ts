import { createHash } from 'node:crypto';
import { CHUNK_BYTES, DEFAULT_MEDIA_TYPE, taskInLogRef, type Artifact } from '#contracts';
import { get } from './calls.js';
import { HandbrainError } from './error.js';
import { badResponse, overNetwork, send, Setback, type Gateway } from './gateway.js';
import { ANSWER_MILLIS } from './request.js';
import { Attempt, backOff, retrying } from './retry.js';

/** A task's log may still grow, so it has neither size nor digest. */
export interface Described extends Pick<Artifact, 'ref' | 'media_type'> {
  size: number | null;
  digest: string | null;
}

function ask(gateway: Gateway, ref: string, range: string, attempt: Attempt): Promise<Response> {
  const call = { ...get('/v1/artifacts', { ref }), headers: { range: `bytes=${range}` } };
  return attempt.within(ANSWER_MILLIS, send(gateway, call, attempt.signal));
}

/** Asks for one byte, as the answer to HEAD could not say what is wrong. */
export function describe(gateway: Gateway, ref: string, signal?: AbortSignal): Promise<Described> {
  return retrying(gateway.retryMillis, signal, async (attempt) => {
    const response = await ask(gateway, ref, '0-0', attempt);
    const { headers } = response;
    const media_type = headers.get('content-type') ?? DEFAULT_MEDIA_TYPE;
    if (taskInLogRef(ref) && media_type === 'application/json') return { ref, media_type, size: null, digest: null };
    const hash = /sha-256=:(.+?):/.exec(headers.get('repr-digest') ?? '')?.[1];
    const size = headers.get('content-range')?.split('/')[1] ?? headers.get('content-length');
    if (!hash || !size) throw badResponse(gateway, response);
    return { ref, media_type, size: Number(size), digest: `sha256:${Buffer.from(hash, 'base64').toString('hex')}` };
  });
}

export async function* download(gateway: Gateway, what: Described, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  for await (const piece of resuming(gateway, what, signal)) {
    hash.update(piece);
    yield piece;
  }
  if (what.digest === null || what.digest === `sha256:${hash.digest('hex')}`) return;
  throw new HandbrainError(null, 'artifact_damaged', `The artifact ${what.ref} was damaged on its way from the mesh`);
}

/** Goes on from where a connection broke. A log cannot, as it may have changed. */
async function* resuming(gateway: Gateway, { ref, size }: Described, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  let [offset, tries, deadline] = [0, 0, 0];
  do {
    const attempt = new Attempt(signal);
    const start = offset;
    try {
      // After a break, one chunk alone: if the fault lies in it, the gateway can then say what it is.
      const last = tries > 0 ? start - (start % CHUNK_BYTES) + CHUNK_BYTES - 1 : '';
      const response = await ask(gateway, ref, `${start}-${last}`, attempt);
      if (!response.body || (start > 0 && response.status !== 206)) throw badResponse(gateway, response);
      const reader = (response.body as ReadableStream<Uint8Array>).getReader();
      for (;;) {
        // Only the read is timed, so that a slow consumer is not taken for a silent gateway.
        const { done, value } = await attempt.within(ANSWER_MILLIS, overNetwork(gateway, reader.read()));
        if (done) break;
        offset += value.length;
        tries = 0;
        yield value;
      }
      if (size === null) return;
      if (offset === start && offset < size) throw new Setback(badResponse(gateway, response));
    } catch (failure) {
      if (tries === 0) deadline = size === null && offset > 0 ? 0 : performance.now() + gateway.retryMillis;
      await backOff(failure, tries++, deadline, signal);
    } finally {
      attempt.close();
    }
  } while (offset < (size ?? Infinity));
}

import { createHash } from 'node:crypto';
import type { Artifact } from '#contracts';
import { invalid } from './calls.js';
import { HandbrainError } from './error.js';
import { badResponse, readJson, send, type Gateway } from './gateway.js';
import { ANSWER_MILLIS } from './request.js';
import { retrying, type Attempt } from './retry.js';

const PIECE_BYTES = 64 << 10;

type Pieces = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array>;

export function upload(
  gateway: Gateway,
  source: Uint8Array | AsyncIterable<Uint8Array | string>,
  mediaType: string,
  signal?: AbortSignal,
): Promise<Artifact> {
  const [pieces, retryMillis] = ArrayBuffer.isView(source) ? [[source], gateway.retryMillis] : [source, 0];
  return retrying(retryMillis, signal, (attempt) => uploadOnce(gateway, pieces, mediaType, attempt));
}

async function uploadOnce(gateway: Gateway, pieces: Pieces, mediaType: string, attempt: Attempt): Promise<Artifact> {
  const hash = createHash('sha256');
  let silence: NodeJS.Timeout | undefined;
  let fault: { error: unknown } | undefined;

  // Only the gateway is timed, so that a source may be as slow as it likes.
  async function* body(): AsyncGenerator<Uint8Array> {
    try {
      for await (const piece of copies(pieces)) {
        attempt.signal.throwIfAborted();
        hash.update(piece);
        silence = attempt.dropAfter(ANSWER_MILLIS);
        yield piece;
        clearTimeout(silence);
      }
      attempt.signal.throwIfAborted();
      silence = attempt.dropAfter(ANSWER_MILLIS);
    } catch (error) {
      if (!attempt.signal.aborted) fault = { error };
      throw error;
    }
  }

  const sending = body();
  try {
    const headers = { 'content-type': mediaType };
    const call = { method: 'POST', path: '/v1/artifacts', headers, body: streamOf(sending) } as const;
    const response = await send(gateway, call, attempt.signal);
    const artifact = (await readJson(gateway, response)) as Artifact | undefined;
    if (!artifact?.ref) throw badResponse(gateway, response);
    if (artifact.digest === `sha256:${hash.digest('hex')}`) return artifact;
    throw new HandbrainError(
      null,
      'artifact_damaged',
      `The artifact ${artifact.ref} was damaged on its way to the mesh`,
    );
  } catch (error) {
    // fetch reports the source's failure as the network's.
    throw fault ? fault.error : error;
  } finally {
    attempt.close();
    clearTimeout(silence);
    // Closes the source. It is not awaited, as the source may be waiting itself.
    sending.return(undefined).catch(() => undefined);
  }
}

/** It reads the first piece at once, so that a source which fails early has someone to tell. */
function streamOf(pieces: AsyncIterator<Uint8Array>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const next = await pieces.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
  });
}

/** Small, so that progress shows, and copied, as a source may reuse its buffer. */
async function* copies(pieces: Pieces): AsyncGenerator<Uint8Array> {
  for await (const piece of pieces) {
    const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece;
    if (!ArrayBuffer.isView(bytes)) throw invalid("An artifact's stream must give text or bytes");
    const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    for (let at = 0; at < all.length; at += PIECE_BYTES) yield Buffer.from(all.subarray(at, at + PIECE_BYTES));
  }
}

import type { IncomingHttpHeaders } from 'node:http';

/** `end` is excluded. */
export interface ByteRange {
  start: number;
  end: number;
}

/** The one range that a request asks for. HTTP lets a server answer any other kind with the whole. */
export function rangeIn(headers: IncomingHttpHeaders, size: number, etag: string): ByteRange | undefined {
  const [, first, last] = /^bytes=(\d+)-(\d+)?$/.exec(headers.range ?? '') ?? [];
  const [start, end] = [Number(first), Number(last ?? Infinity) + 1];
  const applies = size > 0 && start < end && (headers['if-range'] ?? etag) === etag;
  return applies ? { start, end: Math.min(end, size) } : undefined;
}

/** The first so many bytes. It asks for no piece beyond them. */
export async function* limited(pieces: AsyncIterable<Uint8Array>, length: number): AsyncGenerator<Uint8Array> {
  for await (const piece of pieces) {
    yield piece.subarray(0, length);
    if ((length -= piece.length) <= 0) return;
  }
}

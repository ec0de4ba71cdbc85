import { hash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { CHUNK_BYTES, type ChunkPlace } from '#contracts';

/** Where chunks are kept. A fault that an operator can mend is a refusal that names its cause. */
export abstract class ChunkStore {
  /** Rejects if the store is set up wrongly. */
  abstract onModuleInit(): Promise<void>;
  /** Replaces whatever has the key, and resolves once that is durable. */
  abstract put(key: string, bytes: Buffer): Promise<void>;
  abstract get(key: string): Promise<Buffer | undefined>;
  /** The key of each chunk that is there throughout, and perhaps of those that come or go meanwhile. */
  abstract list(): AsyncGenerator<string>;
  /** Deletes every key under a folder, which need not exist. */
  abstract removeAll(folder: string): Promise<void>;
}

/** Part of the stored format. All that a tree has stored shares a prefix. */
export const folderOf = ({ tenant, owner }: Omit<ChunkPlace, 'kind'>): string =>
  `${hash('sha256', tenant).slice(0, 32)}/${owner}/`;

/** Part of the stored format. */
export const keyOf = (place: ChunkPlace, address: string): string =>
  `${folderOf(place)}${address}${place.kind === 'manifest' ? '.json' : ''}`;

/** What each part of a key's path looks like. None can lead out of the store. */
export const KEY_PARTS = [/^[0-9a-f]{32}$/, /^[0-9a-z]{1,64}$/, /^[0-9a-f]{64}(\.json)?$/];

export function isChunkKey(key: string): boolean {
  const parts = key.split('/');
  return parts.length === KEY_PARTS.length && parts.every((part, nth) => KEY_PARTS[nth]?.test(part));
}

export const matchesKey = (key: string, bytes: Buffer): boolean => key.includes(`/${hash('sha256', bytes)}`);

/** Stops once it has more than a chunk can be, as damage may have any size. */
export async function readChunk(stream: Readable): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of stream as AsyncIterable<Buffer>) {
    pieces.push(piece);
    if ((size += piece.length) > CHUNK_BYTES) break;
  }
  return Buffer.concat(pieces);
}

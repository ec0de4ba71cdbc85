import { index, range, wordOf } from '#contracts';
import { persist } from '#service';
import { matchesKey, type ChunkStore } from '../artifacts/chunk-store.js';
import { inEveryPartition, keys } from '../keys.js';
import type { RedisClient } from '../redis/connection.js';
import type { Entry } from './entries.js';
import { pagesOf } from './pages.js';

export const CHUNKS_AT_ONCE = 8;
const TRIES = 5;
const SAMPLE = 20;

export type Warn = (message: string) => void;

/** A bucket or a replica may be away for a moment. */
export function patiently<T>(request: () => Promise<T>): Promise<T> {
  let tries = 0;
  return persist(request, () => ++tries < TRIES);
}

export async function isEmpty(store: ChunkStore): Promise<boolean> {
  const list = store.list();
  return Boolean((await list.next().finally(() => list.return(undefined))).done);
}

/** Whether some tree that Redis holds has stored an artifact, going by a sample. */
export async function expectsChunks(redis: RedisClient, partitions: number): Promise<boolean> {
  const found = range(0, partitions - 1).map(async (partition) => {
    const members = await redis.zrandmember(keys.index(partition, index.artifacts), SAMPLE);
    const trees = members.map((member) => keys.records(partition, 'tree', wordOf(member, 0)));
    return trees.length > 0 && (await redis.exists(trees)) > 0;
  });
  return (await Promise.all(found)).includes(true);
}

/** To be read after the facts. A chunk is stored before any fact names it, and none is deleted during a backup. */
export async function* chunksIn(
  store: ChunkStore,
  redis: RedisClient,
  partitions: number,
  warn: Warn,
): AsyncGenerator<Entry[]> {
  const read = async (key: string): Promise<Entry[]> => {
    const bytes = await patiently(() => store.get(key));
    if (bytes && matchesKey(key, bytes)) return [['CHUNK', key, bytes.toString('base64')]];
    if (bytes) warn(`The chunk ${key} of an artifact is damaged, and was left out`);
    return [];
  };
  const listed: string[] = [];
  const batch = async (): Promise<Entry[]> => (await Promise.all(listed.splice(0).map(read))).flat();
  for await (const key of store.list()) if (listed.push(key) === CHUNKS_AT_ONCE) yield await batch();
  yield await batch();
  // Some are of trees that came after the facts. Only this index lets the restored mesh sweep them.
  yield* pagesOf(redis, inEveryPartition(partitions, [index.artifacts]));
}

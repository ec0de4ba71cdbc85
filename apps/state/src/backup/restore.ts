import type { Readable } from 'node:stream';
import { readSettings } from '#service';
import type { ChunkStore } from '../artifacts/chunk-store.js';
import { storeIn } from '../artifacts/place.js';
import { keys } from '../keys.js';
import { assertNoEviction, configurationOf } from '../redis/configuration.js';
import { primariesOf, redisSettings, type RedisClient } from '../redis/connection.js';
import { Replicas } from '../redis/replicas.js';
import type { Job, Summary } from './backup.js';
import { CHUNKS_AT_ONCE, isEmpty, patiently } from './chunks.js';
import { isKept, sizeOf, type Entry } from './entries.js';
import { readBackup, type Header } from './file.js';
import { Markers } from './markers.js';
import { meshIn, type MeshRecord } from '../mesh-record.js';
import { Primaries } from './primaries.js';

const BYTES_AT_ONCE = 1 << 20;

/** A file that has been read to its end, and found whole. */
export interface Checked {
  header: Header;
  read: () => Readable;
}

export async function checkBackup(read: () => Readable, signal: AbortSignal): Promise<Checked> {
  return { header: await readBackup(read(), () => signal.throwIfAborted()), read };
}

/** Until the last write, the mesh's record says that it is being restored, and state refuses it. */
export function restore({ header, read }: Checked, { env, signal, warn }: Job): Promise<Summary> {
  const place = storeIn(env);
  const settings = readSettings(redisSettings, env);
  return Primaries.use(settings, async (primaries) => {
    const { redis } = primaries;
    const store = await place.open({ warn });
    await store.onModuleInit();
    assertNoEviction(await Promise.all(primariesOf(redis).map(configurationOf)));
    const markers = new Markers(redis, 'restore');
    try {
      await markers.place([keys.restore]);
      const { format, partitions, created_at } = header;
      await claim(primaries, markers, store, { format, partitions, restoring: place.name });
      const chunks = await fill(read(), redis, store, () => (signal.throwIfAborted(), markers.keepAlive()));
      const replicas = new Replicas(redis, settings.HANDBRAIN_REDIS_REPLICAS);
      await patiently(() => replicas.confirmed(() => markers.renew()));
      await primaries.assertUnchanged();
      await patiently(() => replicas.confirmed(() => redis.set(keys.mesh, JSON.stringify({ format, partitions }))));
      return { created_at, chunks, artifacts: place.name };
    } finally {
      await markers.remove().catch(() => undefined);
    }
  });
}

/** Takes a target that is empty, or holds only what an interrupted restore left. */
async function claim(primaries: Primaries, markers: Markers, store: ChunkStore, record: MeshRecord): Promise<void> {
  const { redis } = primaries;
  const taken = new Error('Redis already holds a mesh. Restore into an empty one, before state is started on it');
  const before = await meshIn(redis);
  if (before && before.restoring === undefined) throw taken;
  if (before?.restoring !== record.restoring && !(await isEmpty(store)))
    throw new Error(`${String(record.restoring)} already holds artifacts. Restore into an empty folder or prefix`);
  for await (const found of primaries.keys()) {
    const left = found.filter(isKept);
    if (!before && left.length > 0) throw taken;
    await markers.keepAlive();
    await Promise.all(left.map((key) => redis.unlink(key)));
  }
  const json = JSON.stringify(record);
  if (!(await (before ? redis.set(keys.mesh, json) : redis.set(keys.mesh, json, 'NX')))) throw taken;
}

/** Answers with the number of chunks. */
async function fill(file: Readable, redis: RedisClient, store: ChunkStore, goOn: () => Promise<void>): Promise<number> {
  const batch: Entry[] = [];
  let [bytes, chunks] = [0, 0];
  // A key's writes share a connection, and so keep their order.
  const write = ([verb, key, ...words]: Entry): Promise<unknown> =>
    verb === 'CHUNK'
      ? patiently(() => store.put(key, Buffer.from(words[0] ?? '', 'base64')))
      : redis.call(verb.toLowerCase(), [key, ...words]);
  const flush = async (): Promise<void> => {
    await goOn();
    bytes = 0;
    await Promise.all(batch.splice(0).map(write));
  };
  await readBackup(file, async (entry) => {
    if (isKept(entry[1])) batch.push(entry);
    if (entry[0] === 'CHUNK' ? ++chunks % CHUNKS_AT_ONCE === 0 : (bytes += sizeOf(entry)) > BYTES_AT_ONCE)
      await flush();
  });
  await flush();
  return chunks;
}

import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { assertReadable, isoTime, range } from '#contracts';
import { readSettings, type Environment } from '#service';
import { storeIn } from '../artifacts/place.js';
import { keys } from '../keys.js';
import { redisSettings } from '../redis/connection.js';
import { chunksIn, expectsChunks, isEmpty, type Warn } from './chunks.js';
import type { Entry } from './entries.js';
import { factsIn } from './facts.js';
import { textOf } from './file.js';
import { Markers } from './markers.js';
import { assertRestored, meshIn } from '../mesh-record.js';
import { Primaries } from './primaries.js';

export interface Job {
  /** State's own settings, for Redis and the artifacts. */
  env: Environment;
  signal: AbortSignal;
  warn: Warn;
}

export interface Summary {
  /** When the backup began. It has all that was acknowledged by then. */
  created_at: string;
  /** How many chunks of artifacts it has. */
  chunks: number;
  /** Where they were read or written. */
  artifacts: string;
}

/** The file gets its last line only if all went well, so no failure leaves one that could be restored. */
export function backUp(file: Writable, { env, signal, warn }: Job): Promise<Summary> {
  const place = storeIn(env);
  return Primaries.use(readSettings(redisSettings, env), async (primaries) => {
    const { redis } = primaries;
    const summary = { created_at: isoTime(Date.now()), chunks: 0, artifacts: place.name };
    const mesh = await meshIn(redis);
    if (!mesh) throw new Error('There is no mesh in this Redis');
    const { format, partitions } = mesh;
    assertReadable(format, 'The data in Redis');
    assertRestored(mesh);
    const store = await place.open({ warn });
    if ((await expectsChunks(redis, partitions)) && (await isEmpty(store)))
      throw new Error(`The mesh has artifacts, but ${place.name} has none. Set HANDBRAIN_ARTIFACTS as it is for state`);

    const markers = new Markers(redis, 'backup');
    async function* batches(): AsyncGenerator<Entry[]> {
      for (const part of [factsIn(primaries, markers, partitions), chunksIn(store, redis, partitions, warn)]) {
        for await (const entries of part) {
          summary.chunks += entries.filter(([verb]) => verb === 'CHUNK').length;
          yield entries;
          await markers.keepAlive();
        }
      }
      await markers.renew();
      await primaries.assertUnchanged();
    }
    try {
      await markers.place(range(0, partitions - 1).map(keys.backup));
      const header = { format, partitions, created_at: summary.created_at };
      await pipeline(textOf(header, batches()), createGzip(), file, { signal });
      return summary;
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      // They expire if Redis is away.
      await markers.remove().catch(() => undefined);
    }
  });
}

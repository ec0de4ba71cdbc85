import { resolve } from 'node:path';
import type { Environment } from '#service';
import type { Logger } from '#telemetry';
import type { ChunkStore } from './chunk-store.js';
import { Folder } from './folder.js';

interface Place {
  /** A folder's absolute path, or a bucket's URL. */
  name: string;
  open: (log: Pick<Logger, 'warn'>) => ChunkStore | Promise<ChunkStore>;
}

/** Refuses a wrong setting at once, before anything has started. */
export function storeIn(env: Environment): Place {
  const place = env.HANDBRAIN_ARTIFACTS || '.handbrain/artifacts';
  if (!place.includes('://')) return { name: resolve(place), open: () => new Folder(resolve(place)) };
  const [, bucket, prefix] = /^s3:\/\/([\w.-]+)(?:\/+(.*?)\/*)?$/.exec(place) ?? [];
  if (!bucket) throw new Error('HANDBRAIN_ARTIFACTS: must be a folder, or s3://BUCKET/PREFIX');
  return {
    name: place,
    // The S3 client is slow to load, which a mesh with a folder should not pay.
    open: async (log) => new (await import('./bucket.js')).Bucket(bucket, prefix ? `${prefix}/` : '', env, log),
  };
}

import { resolve } from 'node:path';
import type { ModuleMetadata } from '@nestjs/common';
import { Mesh, Workers, type Environment } from '#service';
import { Admission } from './admission.js';
import { ArtifactsController } from './artifacts.controller.js';
import { ChunkStore } from './chunk-store.js';
import { Folder } from './folder.js';
import { Sweeper } from './sweeper.js';

export function artifactsParts(env: Environment): Required<Pick<ModuleMetadata, 'controllers' | 'providers'>> {
  const store = { provide: ChunkStore, inject: [Mesh], useFactory: storeIn(env) };
  return { controllers: [ArtifactsController], providers: [store, Admission, Sweeper, Workers] };
}

/** Refuses a wrong setting at once, before anything has started. */
function storeIn(env: Environment): (mesh: Mesh) => ChunkStore | Promise<ChunkStore> {
  const place = env.HANDBRAIN_ARTIFACTS || '.handbrain/artifacts';
  if (!place.includes('://')) return () => new Folder(resolve(place));
  const [, bucket, prefix] = /^s3:\/\/([\w.-]+)(?:\/+(.*?)\/*)?$/.exec(place) ?? [];
  if (!bucket) throw new Error('HANDBRAIN_ARTIFACTS: must be a folder, or s3://BUCKET/PREFIX');
  // The S3 client is slow to load, which a mesh with a folder should not pay.
  return async ({ log }) => new (await import('./bucket.js')).Bucket(bucket, prefix ? `${prefix}/` : '', env, log);
}

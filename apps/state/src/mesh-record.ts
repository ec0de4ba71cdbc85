import { keys } from './keys.js';
import type { RedisClient } from './redis/connection.js';

/** Part of the stored format. */
export interface MeshRecord {
  format: number;
  partitions: number;
  /** Until a restore has ended: where it puts the artifacts. */
  restoring?: string;
}

export async function meshIn(redis: RedisClient): Promise<MeshRecord | null> {
  return JSON.parse((await redis.get(keys.mesh)) ?? 'null') as MeshRecord | null;
}

/** Gives the record back, unless Redis holds only a part of the mesh. */
export function assertRestored(record: MeshRecord): MeshRecord {
  if (record.restoring === undefined) return record;
  throw new Error('A restore into this Redis has not finished. Wait for it, or run "handbrain restore" again.');
}

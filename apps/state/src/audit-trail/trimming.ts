import type { OnApplicationBootstrap } from '@nestjs/common';
import { z } from 'zod';
import { range, sortable } from '#contracts';
import { duration, every, type Mesh } from '#service';
import { keys } from '../keys.js';
import type { Script, Store } from '../store.js';
import { isKindIndex } from './places.js';

export const trimmingSettings = z.object({
  HANDBRAIN_AUDIT_RETENTION: duration('90d', '100ms'),
  HANDBRAIN_AUDIT_ENTRIES: z.coerce.number().int().min(10).default(1_000_000),
});

const INTERVAL = 10_000;
/** So many acts go in one script, during which Redis serves nobody else. */
const AT_ONCE = 5000;
/** Each kind that the gateway records may have this share of the cap, beside the acts on tasks. */
const KIND_SHARE = 0.1;

// Answers whether there may be more to remove.
const TRIM = `
local name, oldest, cap = ARGV[1], ARGV[2], tonumber(ARGV[3])
local size = redis.call('ZCARD', KEYS[1])
local surplus = math.min(${AT_ONCE}, math.max(size - cap, redis.call('ZLEXCOUNT', KEYS[1], '-', '(' .. oldest)))
if surplus > 0 then redis.call('ZREMRANGEBYRANK', KEYS[1], 0, surplus - 1) end
if surplus == size then redis.call('SREM', KEYS[2], name) end
return surplus == ${AT_ONCE} and 1 or 0`;

/** Removes the acts that are too old, and the oldest of those that are too many. */
export class Trimming implements OnApplicationBootstrap {
  private readonly trim: Script<number>;

  constructor(
    private readonly store: Store,
    private readonly mesh: Mesh,
    private readonly settings: z.infer<typeof trimmingSettings>,
  ) {
    this.trim = store.script('trimTrail', 2, TRIM);
  }

  onApplicationBootstrap(): void {
    const { store, mesh, settings } = this;
    const trimAll = async (): Promise<void> => {
      if (store.isConnected) await Promise.all(range(0, store.partitions - 1).map((one) => this.trimPartition(one)));
    };
    trimAll().catch(mesh.complain);
    every(Math.min(INTERVAL, settings.HANDBRAIN_AUDIT_RETENTION / 2), mesh.signal, trimAll, mesh.complain);
  }

  private async trimPartition(partition: number): Promise<void> {
    const { HANDBRAIN_AUDIT_RETENTION: retention, HANDBRAIN_AUDIT_ENTRIES: entries } = this.settings;
    const [trails, oldest] = [keys.trails(partition), sortable(Math.max(0, Date.now() - retention))];
    for (const name of await this.store.redis.smembers(trails)) {
      const cap = Math.ceil(isKindIndex(name) ? entries * KIND_SHARE : entries / this.store.partitions);
      while (await this.trim(keys.index(partition, name), trails, name, oldest, cap));
    }
  }
}

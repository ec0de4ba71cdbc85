import { Injectable } from '@nestjs/common';
import type { PermitRequest, Permits } from '#contracts';
import { keys } from './keys.js';
import { NOW, Store, type Script } from './store.js';

/** A bucket holds how many permits were in use at some time. They drain evenly, and an empty bucket needs no key. */
export const BUCKET = `
  local function used_of(key, limit, millis)
    local was, at = unpack(redis.call('HMGET', key, 'used', 'at'))
    return math.min(limit, math.max(0, (was or 0) - math.max(0, now - (at or now)) * limit / millis))
  end
  local function wait_for(used, limit, millis) return math.ceil((used + 1 - limit) * millis / limit) end
  local function set_used(key, used, millis)
    redis.call('HSET', key, 'used', used, 'at', now)
    redis.call('PEXPIRE', key, millis)
  end`;

const PERMITS = `${NOW}${BUCKET}
  local granted, wait, used = tonumber(ARGV[1]), 0, {}
  for i, key in ipairs(KEYS) do
    local limit, millis = tonumber(ARGV[2 * i]), tonumber(ARGV[2 * i + 1])
    used[i] = used_of(key, limit, millis)
    granted = math.min(granted, math.floor(limit - used[i]))
    wait = math.max(wait, wait_for(used[i], limit, millis))
  end
  if granted == 0 then return {0, wait} end
  for i, key in ipairs(KEYS) do set_used(key, used[i] + granted, ARGV[2 * i + 1]) end
  return {granted, 0}`;

/** Counts what spans partitions, so that a user's rate holds however many runtimes there are. */
@Injectable()
export class Ledger {
  private readonly take: Script<[granted: number, wait: number]>;

  constructor(store: Store) {
    this.take = store.script('takePermits', undefined, PERMITS);
  }

  async permits({ tenant, buckets, wanted }: PermitRequest): Promise<Permits> {
    const names = buckets.map(({ name }) => keys.bucket(tenant, name));
    const rates = buckets.flatMap(({ limit, millis }) => [limit, millis]);
    const [granted, wait] = await this.take(names.length, ...names, wanted, ...rates);
    return { granted, wait };
  }
}

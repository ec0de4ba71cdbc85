import { Injectable } from '@nestjs/common';
import { range, type StateApi } from '#contracts';
import { keys } from './keys.js';
import type { RedisClient } from './redis/connection.js';
import { NOW, Store, type Script } from './store.js';

const ATTEND = `${NOW}
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
return redis.call('ZRANGE', KEYS[1], 0, -1)`;

// Answers with the instance's epoch, or 0. With a ttl of 0 it gives the partition up.
// If commits that the owner saw stored are missing, Redis has gone back in time, and the owner must start afresh.
// Epochs follow the clock, so that none is given out twice even then.
const LEASE = `${NOW}
local instance, ttl, held, stored = ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])
local owner, epoch, expires, number = unpack(redis.call('HMGET', KEYS[1], 'owner', 'epoch', 'expires', 'number'))
if owner == instance and epoch == held and tonumber(number) >= stored then
  redis.call('HSET', KEYS[1], 'expires', now + ttl)
  return ttl > 0 and tonumber(epoch) or 0
end
if ttl == 0 or (owner and owner ~= instance and tonumber(expires) > now) then return 0 end
epoch = math.max((epoch or 0) + 1, now)
redis.call('HSET', KEYS[1], 'owner', instance, 'epoch', epoch, 'expires', now + ttl, 'number', 0)
redis.call('DEL', KEYS[2])
return epoch`;

const IS_OWNED = `${NOW}
return tonumber(redis.call('HGET', KEYS[1], 'expires') or 0) > now and 1 or 0`;

export async function countOwned(redis: RedisClient, partitions: number): Promise<number> {
  const owned = await Promise.all(range(0, partitions - 1).map((nth) => redis.eval_ro(IS_OWNED, 1, keys.lease(nth))));
  return owned.filter(Boolean).length;
}

@Injectable()
export class Leases {
  private readonly attend: Script<string[]>;
  private readonly lease: Script<number>;

  constructor(private readonly store: Store) {
    this.attend = store.script('attend', 1, ATTEND);
    this.lease = store.script('leasePartition', 2, LEASE);
  }

  /** The live instances take the partitions in turn. Each change of owner raises the epoch, which fences the last. */
  async renew({ instance, ttl, held }: Parameters<StateApi['lease']>[0]): Promise<ReturnType<StateApi['lease']>> {
    const instances = (await this.attend(keys.runtimes, instance, ttl)).sort();
    const leases = await Promise.all(
      range(0, this.store.partitions - 1).map(async (partition): Promise<[number, number]> => {
        const wanted = instances[partition % instances.length] === instance;
        const [, epoch = 0, stored = 0] = held.find(([one]) => one === partition) ?? [];
        return [
          partition,
          await this.lease(keys.lease(partition), keys.staged(partition), instance, wanted ? ttl : 0, epoch, stored),
        ];
      }),
    );
    return { held: leases.filter(([, epoch]) => epoch > 0) };
  }

  owned(): Promise<number> {
    return countOwned(this.store.redis, this.store.partitions);
  }
}

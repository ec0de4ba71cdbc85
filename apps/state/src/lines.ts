import { Injectable } from '@nestjs/common';
import type { Bid } from '#contracts';
import { keys } from './keys.js';
import { Store, type Script } from './store.js';

/** No line has this name, as each is a JSON list. */
const EPOCH = 'epoch';

// Replaces the partition's bid, unless a later owner has made one.
const BID = `
local line, bids = KEYS[1], KEYS[2]
local name, epoch, root, since = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]
local latest, old = unpack(redis.call('HMGET', bids, '${EPOCH}', name))
if epoch < tonumber(latest or 0) then return end
redis.call('HSET', bids, '${EPOCH}', epoch, name, root)
if old and old ~= root then redis.call('ZREM', line, old) end
if root == '' then redis.call('HDEL', bids, name) else redis.call('ZADD', line, 'NX', since, root) end`;

// The first tree's time becomes 0, so that no older one that comes late can take the line from it.
const HOLDER = `
local first = redis.call('ZRANGE', KEYS[1], 0, 0)[1]
if first then redis.call('ZADD', KEYS[1], 0, first) end
return first`;

/** The lines that span partitions. Each has one bid from each partition that waits in it, and the oldest holds it. */
@Injectable()
export class Lines {
  private readonly place: Script<null>;
  private readonly holder: Script<string | null>;

  constructor(private readonly store: Store) {
    this.place = store.script('placeBid', 2, BID);
    this.holder = store.script('lineHolder', 1, HOLDER);
  }

  /** All are placed before any line is given away. */
  async bid(bids: Bid[]): Promise<(string | null)[]> {
    await Promise.all(
      bids.map(({ partition, epoch, line, tree }) =>
        this.place(keys.line(line), keys.bids(partition), line, epoch, tree?.root_id ?? '', tree?.since ?? 0),
      ),
    );
    return Promise.all(bids.map(({ line }) => this.holder(keys.line(line))));
  }

  async bidsOf(partition: number): Promise<string[]> {
    return (await this.store.redis.hkeys(keys.bids(partition))).filter((name) => name !== EPOCH);
  }
}

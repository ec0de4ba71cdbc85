import { randomUUID } from 'node:crypto';
import type { RedisClient } from '../redis/connection.js';

/** How long a marker outlives the last sign of progress. */
const MARKER_SECONDS = 30;
const RENEW_EVERY = 1000;
const [TAKEN_AT_ONCE, BYTES_AT_ONCE] = [1000, 4 << 20];

const PLACE = `
if redis.call('EXISTS', KEYS[1]) == 1 then return 0 end
redis.call('RPUSH', KEYS[1], ARGV[1])
return redis.call('EXPIRE', KEYS[1], ${MARKER_SECONDS})`;

const OWN = `if redis.call('LINDEX', KEYS[1], 0) ~= ARGV[1] then return false end`;

const RENEW = `${OWN}
redis.call('EXPIRE', KEYS[1], ${MARKER_SECONDS})
return redis.call('LLEN', KEYS[1]) - 1`;

const TAKE = `${OWN}
local taken, bytes = {}, 0
while #taken < tonumber(ARGV[2]) and bytes < ${BYTES_AT_ONCE} do
  taken[#taken + 1] = redis.call('LINDEX', KEYS[1], #taken + 1)
  bytes = bytes + #taken[#taken]
end
redis.call('LTRIM', KEYS[1], #taken, -1)
redis.call('LSET', KEYS[1], 0, ARGV[1])
return taken`;

const REMOVE = `${OWN}
return redis.call('UNLINK', KEYS[1])`;

/**
 * The keys that say that one backup or restore is under way. Each is a list that starts with its owner's id, and that
 * scripts may add to. They are renewed by progress and not by a timer, so one that is killed or stuck leaves nothing.
 */
export class Markers {
  private readonly id = randomUUID();
  private readonly held = new Set<string>();
  private renewedAt = 0;

  constructor(
    private readonly redis: RedisClient,
    private readonly what: 'backup' | 'restore',
  ) {}

  /** One by one, so that of two that start together one gets all. */
  async place(keys: Iterable<string>): Promise<void> {
    for (const key of keys) {
      this.held.add(key);
      if (!(await this.redis.eval(PLACE, 1, key, this.id)))
        throw new Error(`Another ${this.what} is running, or was killed less than ${MARKER_SECONDS} seconds ago`);
      await this.keepAlive();
    }
  }

  async keepAlive(): Promise<void> {
    if (performance.now() > this.renewedAt + RENEW_EVERY) await this.renew();
  }

  /** Fails if any is lost. Otherwise it says how much has been added to each, between two scripts. */
  async renew(): Promise<[key: string, added: number][]> {
    this.renewedAt = performance.now();
    return Promise.all(
      [...this.held].map(async (key): Promise<[string, number]> => [key, await this.onOwn(RENEW, key)]),
    );
  }

  /** Takes off all that has been added until now. */
  async *drain(): AsyncGenerator<string[]> {
    for (const [key, added] of await this.renew()) {
      for (let left = added; left > 0;) {
        const taken = await this.onOwn<string[]>(TAKE, key, Math.min(left, TAKEN_AT_ONCE));
        left -= taken.length;
        yield taken;
      }
    }
  }

  async remove(keys: string[] = [...this.held]): Promise<void> {
    for (const key of keys) this.held.delete(key);
    await Promise.all(keys.map((key) => this.redis.eval(REMOVE, 1, key, this.id)));
  }

  private async onOwn<T>(script: string, key: string, ...rest: number[]): Promise<T> {
    const answer = await this.redis.eval(script, 1, key, this.id, ...rest);
    if (answer !== null) return answer as T;
    throw new Error(
      `The ${this.what} stood still for ${MARKER_SECONDS} seconds or fell too far behind, or Redis lost data. Run it again`,
    );
  }
}

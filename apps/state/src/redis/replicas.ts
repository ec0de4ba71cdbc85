import { Cluster, Command, type Redis } from 'ioredis';
import { Refusal } from '#contracts';
import { serially } from '#service';
import { primariesOf, type RedisClient } from './connection.js';

/** WAIT holds up its connection, so it must leave time for leases and reads. */
const PATIENCE = 500;

/** Holds an answer back until enough replicas have what it tells of, so that no failover takes it back. */
export class Replicas {
  constructor(
    private readonly redis: RedisClient,
    private readonly wanted: number,
  ) {}

  async confirmed<T>(write: () => Promise<T>): Promise<T> {
    if (this.wanted === 0) return write();
    const before = primariesOf(this.redis).map((node) => ({ node, stream: node.stream }));
    const result = await write();
    await this.caughtUp();
    // Another primary's replicas say nothing of what the last one was given.
    const now = primariesOf(this.redis);
    if (before.every(({ node, stream }) => now.includes(node) && node.stream === stream)) return result;
    throw new Refusal('unavailable', 'The connection to Redis changed during a write');
  }

  // WAIT covers only its own connection's writes. A repeated request writes nothing, so a mark goes first.
  private readonly caughtUp = serially(async (): Promise<void> => {
    const counts = await Promise.all(
      primariesOf(this.redis).map(async (node) => {
        const [, count] = await Promise.all([
          node.set(this.markOn(node), 1, 'EX', 60),
          node.wait(this.wanted, PATIENCE),
        ]);
        return count;
      }),
    );
    const fewest = Math.min(...counts);
    if (fewest >= this.wanted) return;
    throw new Refusal('unavailable', `Only ${fewest} of ${this.wanted} replicas of Redis have the write in time`);
  });

  /** A key that the node serves. */
  private markOn({ options }: Redis): string {
    const { redis } = this;
    const address = `${options.host}:${options.port}`;
    if (!(redis instanceof Cluster)) return markOf(0);
    if (!redis.slots.some(([primary]) => primary === address))
      throw new Refusal('unavailable', 'Redis is moving slots');
    let nth = 0;
    while (redis.slots[new Command('get', [markOf(nth)]).getSlot()]?.[0] !== address) nth += 1;
    return markOf(nth);
  }
}

const markOf = (nth: number): string => `handbrain:mark:${nth}`;

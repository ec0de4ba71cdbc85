import { Cluster, Command, type Redis } from 'ioredis';
import { Refusal } from '#contracts';
import { persist, serially } from '#service';
import { primariesOf, stillConnected, type RedisClient } from './connection.js';
import { Following } from './following.js';

/** WAIT holds up its connection, so it must leave time for leases and reads. */
const WAIT = 500;
const PATIENCE = 2500;

type Role = [role: string, offset: number, replicas: [host: string, port: string, offset: string][]];

/** Holds an answer back until enough replicas have what it tells of, so that no failover takes it back. */
export class Replicas {
  /** By connection. */
  private readonly following = new WeakMap<object, Following>();

  constructor(
    private readonly redis: RedisClient,
    private readonly wanted: number,
  ) {}

  async confirmed<T>(write: () => Promise<T>): Promise<T> {
    if (this.wanted === 0) return write();
    const isSame = stillConnected(this.redis);
    const result = await write();
    // Longer than one WAIT, as the write has been made, and a repeat of some, such as a revocation, finds nothing to do.
    const until = performance.now() + PATIENCE;
    await persist(this.caughtUp, () => performance.now() < until);
    // Another primary's replicas say nothing of what the last one was given.
    if (isSame()) return result;
    throw new Refusal('unavailable', 'The connection to Redis changed during a write');
  }

  /** Rejects unless the replicas have all that was written before the call. */
  readonly caughtUp = serially(async (): Promise<void> => {
    if (this.wanted > 0) await Promise.all(primariesOf(this.redis).map((node) => this.waitOn(node)));
  });

  // WAIT covers only its own connection's writes. A repeated request writes nothing, so a mark goes first.
  private async waitOn(node: Redis): Promise<void> {
    const following = this.following.get(node.stream) ?? new Following();
    const mark = this.markOn(node);
    const [[, offset], , copies, [, , replicas]] = await Promise.all([
      node.role() as Promise<Role>,
      node.set(mark, 1, 'EX', 60),
      node.wait(Math.max(this.wanted, following.count), WAIT),
      node.role() as Promise<Role>,
    ]);
    // WAIT only counts, and does not say which replicas have answered.
    const confirmed = new Map(replicas.map(([host, port, its]) => [`${host}:${port}`, Number(its)]));
    const missed = following.hear({ offset, confirmed }, performance.now());
    this.following.set(node.stream, following);
    if (copies < this.wanted)
      throw new Refusal('unavailable', `Only ${copies} of ${this.wanted} replicas of Redis have the write in time`);
    if (missed.length > 0)
      throw new Refusal('unavailable', 'A replica of Redis that had kept up does not have the write in time');
  }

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

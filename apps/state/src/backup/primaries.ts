import type { Redis } from 'ioredis';
import { assertUrlFits, configurationOf, infoOf } from '../redis/configuration.js';
import {
  connectRedis,
  primariesOf,
  stillConnected,
  type RedisClient,
  type RedisSettings,
} from '../redis/connection.js';

const PATIENCE = 5000;
const SCANNED_AT_ONCE = 1000;

/** What a failover or a move of slots changes about a server. */
async function standingOf(node: Redis, isCluster: boolean): Promise<string> {
  const { role } = await infoOf(node, 'replication');
  const [, slots = ''] = (isCluster && /myself.* connected(.*)/.exec(String(await node.cluster('NODES')))) || [];
  return `${role}${slots}`;
}

/** Redis's primaries as they were at the start. What is read or written across a change of them is not to be trusted. */
export class Primaries {
  private readonly isConnected: () => boolean;

  private constructor(
    readonly redis: RedisClient,
    private readonly nodes: { node: Redis; standing: string }[],
  ) {
    this.isConnected = stillConnected(
      redis,
      nodes.map(({ node }) => node),
    );
  }

  /** Rejects if the primaries have changed by the time that the work fails. The work itself must check before it counts. */
  static async use<T>(settings: RedisSettings, work: (primaries: Primaries) => Promise<T>): Promise<T> {
    const redis = connectRedis(settings);
    try {
      await ready(redis);
      const nodes = primariesOf(redis).map(async (node) => {
        assertUrlFits(redis, [await configurationOf(node)]);
        const standing = await standingOf(node, redis.isCluster);
        if (!standing.startsWith('master')) throw new Error('HANDBRAIN_REDIS_URL: this Redis is a replica');
        if (standing.includes('[')) throw new Error('Redis is moving slots. Try again when it has done so');
        return { node, standing };
      });
      const primaries = new Primaries(redis, await Promise.all(nodes));
      return await work(primaries).catch(async (error: unknown) => {
        await primaries.assertUnchanged();
        throw error;
      });
    } finally {
      redis.disconnect();
    }
  }

  async assertUnchanged(): Promise<void> {
    const same = this.nodes.map(
      async ({ node, standing }) => standing === (await standingOf(node, this.redis.isCluster).catch(() => undefined)),
    );
    if ((await Promise.all(same)).every(Boolean) && this.isConnected()) return;
    throw new Error('Redis went away, failed over or moved slots meanwhile. Run the command again');
  }

  /** Each key of Handbrain that is there throughout, at least once. */
  async *keys(): AsyncGenerator<string[]> {
    for (const { node } of this.nodes) {
      let cursor = '0';
      do {
        const [next, keys] = await node.scan(cursor, 'MATCH', 'handbrain:*', 'COUNT', SCANNED_AT_ONCE);
        yield keys;
        cursor = next;
      } while (cursor !== '0');
    }
  }
}

function ready(redis: RedisClient): Promise<void> {
  let cause = 'it does not answer';
  redis.on('error', (error: Error & { lastNodeError?: Error }) => (cause = (error.lastNodeError ?? error).message));
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Cannot reach Redis: ${cause}`)), PATIENCE);
    redis.once('ready', () => {
      clearTimeout(timer);
      resolve();
    });
  });
}

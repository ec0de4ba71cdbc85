import { isIP } from 'node:net';
import type { ConnectionOptions, TLSSocket } from 'node:tls';
import { Redis, type RedisOptions } from 'ioredis';
import { inTime } from '#service';
import { infoOf } from '../redis/configuration.js';

/** What one server says of itself. */
export interface RedisNode {
  address: string;
  /** Why it said nothing. */
  fault?: string;
  /** The fields of INFO. */
  info: Record<string, string | undefined>;
  /** Absent if CONFIG is forbidden. */
  config?: Record<string, string | undefined>;
  /** Whether it serves a client that has no password. */
  isOpen?: boolean;
  certificateEnds?: string;
  /** CLUSTER INFO and CLUSTER NODES. */
  cluster?: { info: string; nodes: string };
  /** A sentinel's answer to CKQUORUM, which starts with OK if it could fail over. */
  quorum?: string;
}

export type Door = Pick<RedisOptions, 'host' | 'port' | 'path' | 'username' | 'password'> & { tls?: ConnectionOptions };

const SETTINGS = ['appendfsync', 'no-appendfsync-on-rewrite'];

export const addressOf = ({ host = '', port = 0, path }: Door): string =>
  path ?? `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;

/** One try, within the time limit. */
async function visit<T>({ tls, ...door }: Door, ask: (redis: Redis) => Promise<T>): Promise<T> {
  const redis = new Redis({
    ...door,
    tls: tls && { ...tls, servername: isIP(door.host ?? '') ? undefined : door.host },
    lazyConnect: true,
    enableReadyCheck: false,
    retryStrategy: null,
    disconnectTimeout: 0,
  });
  // The event has the cause, and the rejection only says that the connection is closed.
  const failed = new Promise<never>((_, reject) => redis.on('error', reject));
  try {
    return await inTime(Promise.race([failed, redis.connect().then(() => ask(redis))]));
  } finally {
    redis.disconnect();
  }
}

async function configOf(redis: Redis): Promise<RedisNode['config']> {
  const words = (await redis.config('GET', ...SETTINGS).catch(() => [])) as string[];
  if (!words.includes('appendfsync')) return undefined;
  return Object.fromEntries(SETTINGS.map((name) => [name, words[words.indexOf(name) + 1]]));
}

/** `primary` is the name to ask a sentinel about. */
async function describe(redis: Redis, primary?: string): Promise<Omit<RedisNode, 'address'>> {
  const info = await infoOf(redis, 'default');
  const certificateEnds = (redis.stream as Partial<TLSSocket>).getPeerX509Certificate?.()?.validTo;
  if (primary !== undefined) {
    const quorum = await redis
      .call('SENTINEL', 'CKQUORUM', primary)
      .catch((error: unknown) => (error as Error).message);
    return { info, certificateEnds, quorum: String(quorum) };
  }
  const cluster =
    info.cluster_enabled === '1'
      ? { info: await redis.cluster('INFO'), nodes: String(await redis.cluster('NODES')) }
      : undefined;
  return { info, certificateEnds, cluster, config: await configOf(redis) };
}

export async function examineNode(door: Door, primary?: string): Promise<RedisNode> {
  const [node, isOpen] = await Promise.all([
    visit(door, (redis) => describe(redis, primary)).catch((error: unknown) => ({
      info: {},
      fault: (error as Error).message,
    })),
    visit({ ...door, username: undefined, password: undefined }, (redis) => redis.info('server')).then(
      () => true,
      () => false,
    ),
  ]);
  return { address: addressOf(door), ...node, isOpen };
}

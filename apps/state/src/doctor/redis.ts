import { once } from 'node:events';
import { Redis } from 'ioredis';
import { inTime, readSettings, type Environment } from '#service';
import { countOwned } from '../leases.js';
import { meshIn, type MeshRecord } from '../mesh-record.js';
import { groupIn, type Node } from '../redis/address.js';
import { connectRedis, redisSettings, tlsIn, type RedisSettings } from '../redis/connection.js';
import { addressOf, examineNode, type Door, type RedisNode } from './node.js';

export interface RedisFacts {
  /** What the URL says it is. */
  kind: 'single' | 'sentinel' | 'cluster';
  /** What the sentinels call the primary. */
  name?: string;
  /** HANDBRAIN_REDIS_REPLICAS */
  awaited: number;
  sentinels: RedisNode[];
  /** Those that the URL or the sentinels name. */
  named: RedisNode[];
  /** Those that they tell of: replicas, and the rest of a cluster. */
  others: RedisNode[];
  /** Null if no mesh has started on it. */
  mesh: (MeshRecord & { owned: number }) | null | { fault: string };
}

const nodesIn = (text: string, pattern: RegExp): Node[] =>
  [...text.matchAll(pattern)].map(([, host = '', port]) => ({ host, port: Number(port) }));

const peersOf = ({ info, cluster }: RedisNode): Node[] =>
  cluster
    ? nodesIn(cluster.nodes, /^\w+ (\S+):(\d+)@\S+ (?!myself)/gm)
    : nodesIn(Object.values(info).join('\n'), /^ip=([^,]+),port=(\d+)/gm);

const primariesNamed = (name: string, { info }: RedisNode): Node[] =>
  Object.values(info).flatMap((line) =>
    line?.startsWith(`name=${name},`) ? nodesIn(line, /,address=([^,]+):(\d+)/g) : [],
  );

function doorIn(url: string): Door {
  const { host, port, path, username, password } = new Redis(url, { lazyConnect: true }).options;
  return { host, port, path, username, password };
}

/** By the way that state itself takes. */
async function meshOf(settings: RedisSettings): Promise<RedisFacts['mesh']> {
  const redis = connectRedis(settings).on('error', () => undefined);
  const read = async (): Promise<RedisFacts['mesh']> => {
    await once(redis, 'ready');
    const record = await meshIn(redis);
    return record && { ...record, owned: await countOwned(redis, record.partitions) };
  };
  return inTime(read())
    .catch((error: unknown) => ({ fault: (error as Error).message }))
    .finally(() => redis.disconnect());
}

async function serversOf(settings: RedisSettings): Promise<Omit<RedisFacts, 'awaited' | 'mesh'>> {
  const [url, tls] = [settings.HANDBRAIN_REDIS_URL, tlsIn(settings)];
  const group = groupIn(url);
  const { username, password } = group ?? doorIn(url);
  const seen = new Set<string>();
  const examineNew = (doors: Door[]): Promise<RedisNode[]> => {
    const fresh = doors.filter((door) => !seen.has(addressOf(door)) && seen.add(addressOf(door)));
    return Promise.all(fresh.map((door) => examineNode({ ...door, username, password, tls })));
  };

  const { kind = 'single', name = '', nodes = [doorIn(url)] } = group ?? {};
  const asSentinel = (node: Door): Promise<RedisNode> =>
    examineNode({ ...node, tls, password: settings.HANDBRAIN_REDIS_SENTINEL_PASSWORD }, name);
  const sentinels = kind === 'sentinel' ? await Promise.all(nodes.map(asSentinel)) : [];
  const named = await examineNew(kind === 'sentinel' ? sentinels.flatMap((one) => primariesNamed(name, one)) : nodes);
  return { kind, name, sentinels, named, others: await examineNew(named.flatMap(peersOf)) };
}

/** Reads, and changes nothing. Throws only if a setting is wrong. */
export async function examineRedis(env: Environment): Promise<RedisFacts> {
  const settings = readSettings(redisSettings, env);
  const [servers, mesh] = await Promise.all([serversOf(settings), meshOf(settings)]);
  return { ...servers, mesh, awaited: settings.HANDBRAIN_REDIS_REPLICAS };
}

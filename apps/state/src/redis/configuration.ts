import type { Redis } from 'ioredis';
import type { RedisClient } from './connection.js';

/** What decides whether a server keeps what it has acknowledged. */
export interface Configuration {
  /** `maxmemory-policy`. Any but `noeviction` may drop facts. */
  eviction?: string;
  /** Whether each write is on disk before its answer. Hosted servers often forbid CONFIG, and then there is no telling. */
  syncs?: boolean;
  isClustered: boolean;
}

/** The fields of one section of INFO. */
export async function infoOf(node: Redis, section: string): Promise<Record<string, string | undefined>> {
  const lines = (await node.info(section)).matchAll(/^([^#:\s]+):(.*)$/gm);
  return Object.fromEntries([...lines].map(([, name = '', value]) => [name, value]));
}

export async function configurationOf(node: Redis): Promise<Configuration> {
  const [memory, cluster, config] = await Promise.all([
    infoOf(node, 'memory'),
    infoOf(node, 'cluster'),
    node.config('GET', 'appendonly', 'appendfsync').then(JSON.stringify, () => undefined),
  ]);
  return {
    eviction: memory.maxmemory_policy,
    syncs: config?.includes('appendonly') ? config.includes('"yes"') && config.includes('"always"') : undefined,
    isClustered: cluster.cluster_enabled === '1',
  };
}

export function assertUrlFits({ isCluster }: RedisClient, nodes: Configuration[]): void {
  if (isCluster || !nodes.some(({ isClustered }) => isClustered)) return;
  throw new Error('HANDBRAIN_REDIS_URL: this Redis is a cluster, so the URL must start with redis+cluster://');
}

export function assertNoEviction(nodes: Configuration[]): void {
  for (const { eviction = 'noeviction' } of nodes) {
    if (eviction === 'noeviction') continue;
    throw new Error(`Redis may evict facts, as its maxmemory-policy is ${eviction}. Set it to noeviction.`);
  }
}

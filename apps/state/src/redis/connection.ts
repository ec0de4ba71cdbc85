import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Cluster, Redis } from 'ioredis';
import { groupIn, hostOf, usesTls, type Group } from './address.js';
import type { RedisSettings } from './settings.js';

export { redisSettings, type RedisSettings } from './settings.js';

export type RedisClient = Redis | Cluster;

const retry = (): number => 100;
/** How long one sentinel or node may take to say where the primaries are, before the next is asked. */
const ASKING = 1000;

// Nothing is queued or sent again here. Callers repeat their requests, and know when to stop.
const ONCE = {
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  // A server that hangs, or is cut off, stays connected. By now the caller has given up.
  socketTimeout: 5000,
  connectTimeout: 3000,
};

const ONE_PRIMARY = {
  ...ONCE,
  enableOfflineQueue: false,
  retryStrategy: retry,
  // After a hosted server's failover, its name leads to the new primary.
  reconnectOnError: ({ message }: Error): boolean => message.startsWith('READONLY'),
};

export function tlsIn(settings: RedisSettings): ConnectionOptions | undefined {
  const { HANDBRAIN_REDIS_CA: ca, HANDBRAIN_REDIS_CERT: cert, HANDBRAIN_REDIS_KEY: key } = settings;
  return usesTls(settings.HANDBRAIN_REDIS_URL) ? { ca, cert, key } : undefined;
}

/**
 * Writes the commands of one tick together, so that they share an fsync. The client's own pipelining holds each batch
 * until the last is answered.
 */
class Corked extends Redis {
  override sendCommand(...command: Parameters<Redis['sendCommand']>): unknown {
    const { stream } = this;
    if (this.status === 'ready' && stream.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return super.sendCommand(...command);
  }
}

/** To one server, to the primary that sentinels name, or to a cluster. It reconnects for as long as it takes. */
export function connectRedis(settings: RedisSettings): RedisClient {
  const [url, tls] = [settings.HANDBRAIN_REDIS_URL, tlsIn(settings)];
  const group = groupIn(url);
  if (group?.kind === 'cluster') return toCluster(group, tls);
  if (group) return bySentinels(group, tls, settings.HANDBRAIN_REDIS_SENTINEL_PASSWORD);
  // Node sends no server name by itself, and hosted servers route by it. It may not be an address.
  const host = tls && hostOf(new URL(url));
  return new Corked(url, {
    ...ONE_PRIMARY,
    tls: tls && { ...tls, servername: host && !isIP(host) ? host : undefined },
  });
}

function bySentinels({ nodes, name, username, password }: Group, tls?: ConnectionOptions, theirs?: string): Redis {
  return new Corked({
    ...ONE_PRIMARY,
    connectTimeout: ASKING,
    username,
    password,
    tls,
    name,
    sentinels: nodes,
    sentinelPassword: theirs,
    sentinelTLS: tls,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelCommandTimeout: ASKING,
    sentinelRetryStrategy: retry,
    // Leaves a primary that has been replaced at once, and without waiting for it to agree.
    failoverDetector: true,
    disconnectTimeout: 0,
  });
}

function toCluster({ nodes, username, password }: Group, tls?: ConnectionOptions): Cluster {
  return new Cluster(nodes, {
    redisOptions: { ...ONCE, username, password, tls },
    enableOfflineQueue: false,
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    clusterRetryStrategy: retry,
    clusterNodeRetryStrategy: retry,
    slotsRefreshInterval: 500,
    slotsRefreshTimeout: ASKING,
    // A certificate is for a name, not for the address that it leads to.
    dnsLookup: (name, found) => found(null, name),
  });
}

export const primariesOf = (client: RedisClient): Redis[] =>
  client instanceof Cluster ? client.nodes('master') : [client];

/** Gives a check that these are still primaries, and that none has been connected to anew. */
export function stillConnected(client: RedisClient, nodes = primariesOf(client)): () => boolean {
  const streams = nodes.map(({ stream }) => stream);
  return () => {
    const now = primariesOf(client);
    return nodes.every((node, nth) => now.includes(node) && node.stream === streams[nth]);
  };
}

/** A client's status lags: it stays `ready` for a moment after its socket has broken. A node is dialled on first use. */
export const isConnected = (client: RedisClient): boolean =>
  client.status === 'ready' &&
  primariesOf(client).every((node) => node.status === 'wait' || (node.status === 'ready' && node.stream.writable));

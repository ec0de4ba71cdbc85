import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import getPort from 'get-port';
import { Redis } from 'ioredis';
import { serversIn } from '#channels';
import { range } from '#contracts';
import { natsConfig, NATS_PINGS } from '#contracts/nats';
import { findServers, startNats, startRedis, startServer, type ServerOptions } from '#servers';
import { Backing } from './mesh.js';
import { until } from './up.js';

// Each server adds one for `exit`.
process.setMaxListeners(0);

const HOST = '127.0.0.1';
const NAME = 'handbrain';

const newPassword = (): string => randomBytes(24).toString('hex');
const freePorts = (count: number): Promise<number[]> => Promise.all(range(1, count).map(() => getPort({ host: HOST })));
const hostsOf = (nodes: Backing[]): string => nodes.map(({ server }) => `${HOST}:${server.port}`).join();

/** One command to one Redis or sentinel. It fails soon if that is away. */
export async function ask<T = string>({ server }: Backing, command: string, ...words: (string | number)[]): Promise<T> {
  const redis = new Redis(server.url, { retryStrategy: null, commandTimeout: 2000, enableReadyCheck: false });
  redis.on('error', () => undefined);
  return (redis.call(command, ...words) as Promise<T>).finally(() => redis.disconnect());
}

const says = (node: Backing, pattern: RegExp, ...command: [string, ...string[]]): Promise<boolean> =>
  ask(node, ...command).then(
    (answer) => pattern.test(answer),
    () => false,
  );

/** Three servers, with the mesh's logins. Each keeps its files in a folder of its own below `dir`. */
export class NatsCluster {
  private constructor(readonly nodes: Backing[]) {}

  static async start(dir: string): Promise<NatsCluster> {
    const [{ nats: program }, ports, password] = [await findServers(), await freePorts(3), newPassword()];
    const routes = ports.map((port) => `nats://${HOST}:${port}`);
    const nodes = ports.map((port, nth) => {
      // Without advertising, a client that is given a proxy cannot find a way around it.
      const cluster = { name: NAME, listen: `${HOST}:${port}`, routes, no_advertise: true };
      const access: typeof natsConfig = (admin) =>
        `server_name: nats-${nth}\ncluster: ${JSON.stringify(cluster)}\n${NATS_PINGS}${natsConfig(admin)}`;
      const options = { program, password, dir: join(dir, `nats-${nth}`) };
      return Backing.start((given) => startNats({ ...given, access }), options);
    });
    return new NatsCluster(await Promise.all(nodes));
  }

  /** The operator's. */
  get url(): string {
    return this.nodes.map(({ server }) => server.url).join();
  }

  /** Waits for one. With `whole`, also until every replica has caught up. */
  async leaderOf(stream: string, { whole = false } = {}): Promise<Backing> {
    const look = async (): Promise<Backing | false | undefined> => {
      const nats = await connect({ ...serversIn(this.url, 'url'), timeout: 1000, reconnect: false });
      try {
        const { streams } = await jetstreamManager(nats, { timeout: 1000, checkAPI: false });
        const { leader = '', replicas = [] } = (await streams.info(stream)).cluster ?? {};
        const isWhole = replicas.length === 2 && replicas.every(({ current }) => current);
        return (isWhole || !whole) && this.nodes.find((_, nth) => leader === `nats-${nth}`);
      } finally {
        await nats.close();
      }
    };
    return until(`${stream} has a leader`, () => look().catch(() => false as const));
  }
}

const replication = (password: string): string => `masterauth ${password}\nrepl-diskless-sync-delay 0\n`;

/** A primary, two replicas and three sentinels, which all have the same password. */
export class RedisSentinel {
  nodes: Backing[] = [];
  sentinels: Backing[] = [];
  readonly password = newPassword();

  /** `downAfter` is how many milliseconds of silence start a failover. */
  static async start(dir: string, downAfter = 2000): Promise<RedisSentinel> {
    const set = new RedisSentinel();
    const { redis: program } = await findServers();
    const options = (name: string): ServerOptions => ({ program, password: set.password, dir: join(dir, name) });
    const node = (nth: number): Promise<Backing> => Backing.start(set.launch, options(`redis-${nth}`));
    set.nodes = [await node(0)];
    set.nodes.push(...(await Promise.all([node(1), node(2)])));
    await set.replicated();
    const kind = sentinelOf(await set.primary(), downAfter);
    const sentinel = (nth: number): Promise<Backing> =>
      Backing.start((given) => startServer(kind, given), options(`sentinel-${nth}`));
    set.sentinels = await Promise.all([0, 1, 2].map(sentinel));
    for (const one of set.sentinels) {
      await until('the sentinels know each other', () => says(one, /slaves=2,sentinels=3/, 'INFO', 'sentinel'));
    }
    return set;
  }

  /** Needs `password` as HANDBRAIN_REDIS_SENTINEL_PASSWORD. */
  get url(): string {
    return `redis+sentinel://:${this.password}@${hostsOf(this.sentinels)}/${NAME}`;
  }

  /** The one that the first sentinel names. */
  async primary(): Promise<Backing> {
    const [sentinel] = this.sentinels;
    const [, port] = sentinel ? await ask<string[]>(sentinel, 'SENTINEL', 'get-master-addr-by-name', NAME) : [];
    return this.nodes.find(({ server }) => port === undefined || server.port === Number(port)) as Backing;
  }

  /** Waits until the primary has both replicas online. */
  async replicated(): Promise<void> {
    await until('both replicas are online', async () =>
      says(await this.primary(), /state=online.*state=online/s, 'INFO', 'replication'),
    );
  }

  /** In the role that Sentinel would have written into its configuration file. */
  private readonly launch: typeof startRedis = async (options) => {
    const port = this.nodes.length > 0 ? (await this.primary()).server.port : options.port;
    const role = port === options.port ? '' : `replicaof ${HOST} ${port}\n`;
    return startRedis({ ...options, extra: replication(this.password) + role });
  };
}

const sentinelOf = ({ server: primary }: Backing, downAfter: number): Parameters<typeof startServer>[0] => ({
  name: 'Sentinel',
  args: (dir) => [join(dir, 'server.conf'), '--sentinel', '--set-proc-title', 'no'],
  config: ({ dir, port, password }) => `bind ${HOST}
port ${port}
dir ${JSON.stringify(dir)}
requirepass ${password}
sentinel monitor ${NAME} ${HOST} ${primary.port} 2
sentinel auth-pass ${NAME} ${primary.password}
sentinel down-after-milliseconds ${NAME} ${downAfter}
sentinel failover-timeout ${NAME} ${2 * downAfter}
`,
  url: ({ port, password }) => `redis://:${password}@${HOST}:${port}`,
  ping: ({ password }) => `AUTH ${password}\r\nPING\r\n`,
});

/** Three primaries, which come first in `nodes`, and a replica of each if asked for. */
export class RedisCluster {
  private constructor(readonly nodes: Backing[]) {}

  static async start(dir: string, replicas: 0 | 1 = 0): Promise<RedisCluster> {
    const [{ redis: program }, ports, password] = [
      await findServers(),
      await freePorts(3 + 3 * replicas),
      newPassword(),
    ];
    const nodes = await Promise.all(
      ports.map((port, nth) => {
        const extra = `cluster-enabled yes\ncluster-port ${port}\ncluster-node-timeout 2000\nrepl-ping-replica-period 1\n${replication(password)}`;
        const options = { program, password, dir: join(dir, `redis-${nth}`) };
        return Backing.start((given) => startRedis({ ...given, extra }), options);
      }),
    );
    for (const [nth, node] of nodes.entries()) {
      const [first = 0, next = 0] = [nth, nth + 1].map((one) => Math.floor((one * 16384) / 3));
      if (nth < 3) await ask(node, 'CLUSTER', 'ADDSLOTSRANGE', first, next - 1);
      await ask(node, 'CLUSTER', 'SET-CONFIG-EPOCH', nth + 1);
      for (const [other, { server }] of nodes.slice(0, nth).entries()) {
        await ask(node, 'CLUSTER', 'MEET', HOST, server.port, ports[other] as number);
      }
    }
    for (const [nth, replica] of nodes.slice(3).entries()) {
      const id = await ask(nodes[nth] as Backing, 'CLUSTER', 'MYID');
      await until('a replica knows its primary', () => says(replica, /OK/, 'CLUSTER', 'REPLICATE', id));
    }
    const whole = new RegExp(`(slave.*){${3 * replicas}}`, 's');
    for (const [nth, node] of nodes.entries()) {
      await until('the cluster is whole', async () => {
        const isUp = await says(node, /cluster_state:ok/, 'CLUSTER', 'INFO');
        const isCopied = replicas === 0 || nth > 2 || (await says(node, /state=online/, 'INFO', 'replication'));
        return isUp && isCopied && says(node, whole, 'CLUSTER', 'NODES');
      });
    }
    return new RedisCluster(nodes);
  }

  get url(): string {
    return `redis+cluster://:${this.nodes[0]?.server.password}@${hostsOf(this.nodes.slice(0, 3))}`;
  }
}

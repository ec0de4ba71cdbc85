import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { range, streams, type Page } from '#contracts';
import { urlFor } from '#contracts/nats';
import { Api, TOKEN } from '../../support/api.js';
import { ask, NatsCluster, RedisSentinel } from '../../support/clusters.js';
import type { Backing } from '../../support/mesh.js';
import { until, type Project } from '../../support/up.js';
import { PARTITIONS } from '../clients/crowd.js';
import { AGENTS, CAPPED, QUOTAS, TEAMS, TENANT, USERS } from '../clients/scenarios.js';
import { Link } from './link.js';
import { Service } from './service.js';

const COUNTS = { gateway: 2, runtime: 2, state: 2, registry: 1, worker: 3 };
export type Role = keyof typeof COUNTS;
export const ROLES = Object.keys(COUNTS) as Role[];

const built = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The mesh under test. The first process of each role reaches its servers through a link that can fail. */
export class Stage {
  nats!: NatsCluster;
  redis!: RedisSentinel;
  readonly services: Record<Role, Service[]> = { gateway: [], runtime: [], state: [], registry: [], worker: [] };
  readonly toNats = Object.fromEntries(ROLES.map((role) => [role, new Link()])) as Record<Role, Link>;
  readonly toRedis = new Link();
  readonly toGateways = [new Link(), new Link()];
  /** Where clients find the gateways. */
  ports: number[] = [];
  /** By user. `admin` is the tenant's administrator. */
  readonly tokens = new Map<string, string>();

  constructor(
    readonly project: Project,
    readonly lease: number,
    private readonly onCrash: (what: string) => void,
  ) {
    project.command = [process.execPath, built('../../../bundle/main.js')];
  }

  /** How long the sentinels let a primary be silent. */
  get downAfter(): number {
    return Math.round(this.lease / 2);
  }

  async start(): Promise<void> {
    const { dir } = this.project;
    for (const folder of ['logs', 'gates']) await mkdir(join(dir, folder));
    [this.nats, this.redis] = await Promise.all([NatsCluster.start(dir), RedisSentinel.start(dir, this.downAfter)]);
    const proxied = await this.proxiedRedis();
    await Promise.all([
      this.staff('state', (nth) => ({
        HANDBRAIN_REDIS_URL: nth === 1 ? proxied : this.redis.url,
        HANDBRAIN_REDIS_SENTINEL_PASSWORD: this.redis.password,
        HANDBRAIN_REDIS_REPLICAS: '1',
        HANDBRAIN_PARTITIONS: String(PARTITIONS),
        HANDBRAIN_ARTIFACTS: join(dir, 'artifacts'),
      })),
      // One comes back under its name, and the other as a stranger.
      this.staff('runtime', (nth) => ({ HANDBRAIN_INSTANCE: nth === 1 ? 'first' : undefined })),
      this.staff('registry', () => ({})),
      this.staff('gateway', () => ({ HANDBRAIN_TOKEN: TOKEN, HANDBRAIN_PORT: '0' })),
    ]);
    this.ports = await Promise.all(this.toGateways.map((link, i) => link.to(() => this.services.gateway[i]?.port)));
    await this.furnish();
    await this.staff('worker', () => ({ HANDBRAIN_TOKEN: this.tokens.get('worker') }));
    await this.whole();
  }

  /** Waits until it has all its redundancy, so that each fault comes alone. */
  async whole(): Promise<void> {
    for (const { name } of Object.values(streams)) await this.nats.leaderOf(name, { whole: true });
    await this.redis.replicated();
    for (const sentinel of this.redis.sentinels) {
      await until('a sentinel sees both replicas', async () => {
        const replicas = await ask<unknown[]>(sentinel, 'SENTINEL', 'replicas', 'handbrain');
        return replicas.length === 2 && !/s_down|disconnected/.test(JSON.stringify(replicas));
      });
    }
    await until('both runtimes own partitions', async () => {
      const { items } = await this.api('admin').get<Page<{ class: string; consumers: string[] }>>('/v1/channels');
      return items.find((item) => item.class === 'user')?.consumers.length === COUNTS.runtime;
    });
  }

  /** Ends every process, and leaves their files. */
  async stop(): Promise<void> {
    const logged = Object.values(this.services).flatMap((all) => all.map((service) => service.dismiss()));
    for (const link of [...Object.values(this.toNats), this.toRedis, ...this.toGateways]) link.close();
    await this.project.killAll();
    await Promise.all(logged);
  }

  private api(user?: string): Api {
    return new Api(`http://127.0.0.1:${this.ports[0] ?? 0}`, user && this.tokens.get(user));
  }

  private async furnish(): Promise<void> {
    const holders = [
      ...[...USERS, CAPPED].map((user) => ({ user })),
      { user: 'admin', role: 'admin' },
      { user: 'worker', role: 'worker', agents: AGENTS },
    ];
    for (const holder of holders) {
      const { token } = await this.api().call<{ token: string }>('POST', '/v1/tokens', { tenant: TENANT, ...holder });
      this.tokens.set(holder.user, token);
    }
    for (const [name, team] of Object.entries(TEAMS))
      await this.api('admin').call('PUT', `/v1/teams/${name}`, { team });
    await this.api().call('PUT', '/v1/quotas', { quotas: QUOTAS.filter(({ tenant }) => tenant) });
    await this.api('admin').call('PUT', '/v1/quotas', { quotas: QUOTAS.filter(({ user }) => user) });
  }

  private async staff(role: Role, settings: (nth: number) => Record<string, string | undefined>): Promise<void> {
    const proxied = withPorts(this.nats.url, await portsTo(this.nats.nodes, this.toNats[role]));
    const args = role === 'worker' ? [role, built('../agents/agents.js'), '--concurrency', '64'] : ['serve', role];
    this.services[role] = range(1, COUNTS[role]).map((nth) => {
      const url = nth === 1 ? proxied : this.nats.url;
      const env = {
        HANDBRAIN_NATS_URL: role === 'worker' ? url.replaceAll(/\/\/[^@]*@/g, '//') : urlFor(role, url),
        HANDBRAIN_LEASE: `${this.lease}ms`,
        ...settings(nth),
      };
      const [name, { project }] = [`${role}-${nth}`, this];
      return new Service(name, () => project.launch(args, env), join(project.dir, 'logs', `${name}.log`), this.onCrash);
    });
    await Promise.all(this.services[role].map((service) => service.start()));
  }

  /** Sentinels hand out addresses, so their replies are rewritten to lead through the link too. */
  private async proxiedRedis(): Promise<string> {
    const ports = await portsTo(this.redis.nodes, this.toRedis);
    const rewrite = (reply: Buffer) => Buffer.from(withPorts(reply.toString('latin1'), ports), 'latin1');
    for (const pair of await portsTo(this.redis.sentinels, this.toRedis, rewrite)) ports.set(...pair);
    return withPorts(this.redis.url, ports);
  }
}

async function portsTo(nodes: Backing[], link: Link, rewrite?: (reply: Buffer) => Buffer) {
  const ports = new Map<number, number>();
  for (const { server } of nodes) ports.set(server.port, await link.to(() => server.port, rewrite));
  return ports;
}

/** Free ports have five digits, so no length changes. */
const withPorts = (text: string, ports: Map<number, number>): string =>
  text.replaceAll(/\b\d{5}\b/g, (port) => String(ports.get(Number(port)) ?? port));

import { access, mkdir } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import which from 'which';
import { until } from '../support/up.js';
import {
  Container,
  ENTRYPOINT,
  freePort,
  IMAGE_ENV,
  outputOf,
  ownPorts,
  type Machine,
  type Variables,
} from './machine.js';

export const COMPOSE = which.sync('docker-compose', { nothrow: true });

export interface Service {
  image: string;
  entrypoint: string[] | null;
  command: string[] | null;
  environment?: Variables;
  depends_on?: Record<string, object>;
  networks: Record<string, { aliases?: string[] } | null>;
  volumes?: { type: string; source: string; target: string }[];
  configs?: { source: string; target: string }[];
  ports?: { host_ip: string; published: string }[];
  healthcheck?: { test: string[] };
  read_only?: boolean;
  stop_grace_period?: string;
}

export interface Config {
  services: Record<string, Service>;
  configs: Record<string, { content: string }>;
  networks: Record<string, { internal?: boolean }>;
}

const TEXT = { type: 'string' } as const;
const FLAG = { type: 'boolean' } as const;
const OPTIONS = { file: TEXT, tag: TEXT, env: TEXT, network: TEXT, scale: TEXT, rm: FLAG, wait: FLAG };
/** A container would have an address of its own. */
const SERVERS = { nats: { port: 4222, flag: '--addr' }, redis: { port: 6379, flag: '--bind' } };

export const isNear = (a?: Service, b?: Service) =>
  Object.keys(a?.networks ?? {}).some((name) => name in (b?.networks ?? {}));

/** Does with processes what Docker would do with the file that Compose renders. */
export class Docker {
  /** By service, in the order of their starts. */
  readonly running = new Map<string, Container[]>();
  private readonly ports: Variables = {};
  private image?: string;

  constructor(private readonly machine: Machine) {}

  async config(env: Variables = {}): Promise<Config> {
    const text = await outputOf(this.machine.launch([String(COMPOSE), 'config', '--format', 'json'], env));
    return JSON.parse(text.replaceAll('$$', '$')) as Config;
  }

  readonly call = async ({ args, env }: { args: string[]; env: Variables }): Promise<string> => {
    const end = args.lastIndexOf('handbrain');
    const own = args.includes('exec') || args[0] === 'run' ? args.slice(0, end).filter((word) => word !== '-T') : args;
    const { values, positionals } = parseArgs({ args: own, options: OPTIONS, allowPositionals: true });
    const [verb, name = ''] = positionals.filter((word) => word !== 'compose');
    if (verb === 'exec') return outputOf(this.first(name).exec(args.slice(end)));
    if (verb === 'run' && args[end] === this.image) {
      const given = values.env ? { [values.env]: env[values.env] ?? '' } : {};
      return outputOf(this.machine.launch([...ENTRYPOINT, ...args.slice(end + 1)], { ...IMAGE_ENV, ...given }));
    }
    if (verb === 'build') {
      await access(this.machine.path(values.file ?? 'Dockerfile'));
      this.image = values.tag;
    } else if (verb === 'up') await this.up(await this.config(env), name, values.scale);
    else if (verb === 'stop') await this.config(env).then(() => this.stop(name));
    else throw new Error(`No stand-in for docker ${args.join(' ')}`);
    return '';
  };

  first(name: string): Container {
    const [container] = this.running.get(name) ?? [];
    if (!container) throw new Error(`${name} is not running`);
    return container;
  }

  async stop(name: string): Promise<unknown[]> {
    const containers = this.running.get(name) ?? [];
    this.running.delete(name);
    return Promise.all(containers.map((container) => container.stop()));
  }

  async isHealthy(container: Container, { healthcheck }: Service): Promise<boolean> {
    return !healthcheck || (await container.exec(healthcheck.test.slice(1)).exited) === 0;
  }

  private async up(config: Config, only: string, scale = ''): Promise<void> {
    const start = async (name: string): Promise<void> => {
      for (const needed of Object.keys(config.services[name]?.depends_on ?? {})) await start(needed);
      const containers = this.running.get(name) ?? [];
      this.running.set(name, containers);
      const count = scale.startsWith(`${name}=`) ? Number(scale.split('=')[1]) : 1;
      while (containers.length < count) containers.push((await this.create(config, name, containers.length)).start());
    };
    for (const name of only ? [only] : Object.keys(config.services)) await start(name);
    for (const [name, containers] of this.running) {
      const service = config.services[name] as Service;
      for (const container of service.healthcheck ? containers : []) {
        await container.process.ready();
        await until(`${name} is healthy`, () => this.isHealthy(container, service));
      }
    }
  }

  private async create({ services, configs }: Config, name: string, index: number): Promise<Container> {
    const service = services[name] as Service;
    const places = await ownPorts(9464, 7400);
    const command = [
      ...(service.entrypoint ?? (service.image === this.image ? ENTRYPOINT : [])),
      ...(service.command ?? []),
    ];
    for (const [server, { port, flag }] of Object.entries(SERVERS)) {
      const free = (this.ports[server] ??= await freePort());
      // A server that shares no network with it is at a port where nothing listens.
      places[`${server}:${port}`] = `127.0.0.1:${isNear(service, services[server]) ? free : await freePort()}`;
      if (server === name) command.push(flag, '127.0.0.1', '--port', free);
    }
    for (const { type, source, target } of service.volumes ?? []) {
      places[target] = type === 'bind' ? source : this.machine.path(`volumes/${source}`);
      if (type !== 'bind') await mkdir(places[target], { recursive: true });
    }
    const env = { ...IMAGE_ENV, HOSTNAME: `${name}-${index}`, ...service.environment };
    const container = new Container(this.machine, command, env, places);
    for (const { source, target } of service.configs ?? [])
      places[target] = await this.machine.project.write(
        `${source}.conf`,
        container.here(configs[source]?.content ?? ''),
      );
    return container;
  }
}

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jetstreamManager, type JetStreamManager } from '@nats-io/jetstream';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { Redis } from 'ioredis';
import { serversIn } from '#channels';
import type { Task } from '#contracts';
import { GATEWAY, subjects } from '#contracts';
import { natsConfig, urlFor } from '#contracts/nats';
import { findServers, startNats, startRedis, type Server, type ServerOptions } from '#servers';
import { Api, TOKEN } from './api.js';
import { CHECKOUT, Project, until, type Launched } from './up.js';

type Environment = Record<string, string | undefined>;
type ServiceName = 'state' | 'registry' | 'runtime' | 'gateway';
type TaskIds = Pick<Task, 'root_id'>;

/** What an agent of `test/fixtures/mesh` has noted down, outside the mesh. */
export interface Mark {
  what: string;
  detail?: unknown;
  task_id: string;
  run: number;
  pid: number;
}

/** A service or a worker, in a process of its own. */
export class Member {
  process: Launched;

  constructor(private readonly launch: () => Launched) {
    this.process = launch();
  }

  get pid(): number {
    return this.process.pid;
  }

  /** A gateway's HTTP API. Its port changes with each start. */
  get api(): Api {
    return new Api(this.process.stdout.replace('ready', '').trim());
  }

  async ready(): Promise<this> {
    await this.process.ready();
    return this;
  }

  /** Starts it again, once it has ended. */
  start(): Promise<this> {
    this.process = this.launch();
    return this.ready();
  }

  /** Resolves to the exit code, or to the signal that ended it. */
  stop(signal: NodeJS.Signals = 'SIGTERM'): Launched['exited'] {
    process.kill(this.pid, signal);
    return this.process.exited;
  }

  freeze(): void {
    process.kill(this.pid, 'SIGSTOP');
  }

  thaw(): void {
    process.kill(this.pid, 'SIGCONT');
  }
}

/** NATS or Redis, which comes back under the same URL. */
export class Backing {
  private constructor(
    private readonly launch: typeof startRedis,
    readonly options: ServerOptions,
    public server: Server,
  ) {}

  static async start(launch: typeof startRedis, options: ServerOptions): Promise<Backing> {
    return new Backing(launch, options, await launch(options));
  }

  async start(): Promise<void> {
    this.server = await this.launch({ ...this.options, port: this.server.port, password: this.server.password });
  }

  stop(signal?: NodeJS.Signals): Promise<void> {
    return this.server.stop(signal);
  }
}

/** Real servers, and each service as its own `handbrain` process. Call `start` first and `remove` last. */
export class Mesh {
  project!: Project;
  nats!: Backing;
  redis!: Backing;
  state!: Member;
  registry!: Member;
  runtime!: Member;
  gateway!: Member;
  urls = { nats: '', redis: '' };
  private readonly launched: Launched[] = [];

  /** The lease is long unless one is given, so that a starved process does not lose its claims. */
  constructor(private readonly settings: Environment = {}) {}

  get api(): Api {
    return this.gateway.api;
  }

  /** With a first worker, if any fixtures are named. */
  async start(...fixtures: string[]): Promise<void> {
    this.project = await Project.create();
    const [nats, redis] = await Promise.all([this.startNats(), this.startRedis()]);
    await this.startOn({ nats, redis }, ...fixtures);
  }

  async startNats(): Promise<string> {
    const options = { program: (await findServers()).nats, dir: join(this.project.dir, 'nats') };
    this.nats = await Backing.start((given) => startNats({ ...given, access: natsConfig }), options);
    return this.nats.server.url;
  }

  private async startRedis(): Promise<string> {
    const options = { program: (await findServers()).redis, dir: join(this.project.dir, 'redis') };
    this.redis = await Backing.start(startRedis, options);
    return this.redis.server.url;
  }

  /** On servers that the caller has started below `project`. */
  async startOn(urls: Mesh['urls'], ...fixtures: string[]): Promise<void> {
    this.urls = urls;
    [this.state, this.registry, this.runtime, this.gateway] = await Promise.all([
      this.serve('state'),
      this.serve('registry'),
      this.serve('runtime', { HANDBRAIN_INSTANCE: 'first' }),
      this.serve('gateway'),
      fixtures.length > 0 && this.worker(fixtures),
    ]);
    await this.ready();
  }

  async ready(): Promise<void> {
    await until('the mesh is ready', async () => (await this.api.send('GET', '/readyz')).status === 200);
  }

  /** Starts a process without waiting for it. Each service has its own login, and only state is told where Redis is. */
  launch(args: string[], env: Environment = {}): Launched {
    const launched = this.project.launch(args, {
      HANDBRAIN_NATS_URL: args[0] === 'serve' ? urlFor(args[1] as ServiceName, this.urls.nats) : this.urls.nats,
      HANDBRAIN_REDIS_URL: args[1] === 'state' ? this.urls.redis : undefined,
      HANDBRAIN_TOKEN: args[1] === 'gateway' ? TOKEN : undefined,
      HANDBRAIN_ARTIFACTS: undefined,
      HANDBRAIN_PORT: '0',
      HANDBRAIN_LEASE: '15s',
      ...this.settings,
      ...env,
    });
    this.launched.push(launched);
    return launched;
  }

  serve(service: ServiceName, env?: Environment): Promise<Member> {
    return new Member(() => this.launch(['serve', service], env)).ready();
  }

  /** What a worker with a token is given. Without one it has the operator's URL, and serves the tenant `default`. */
  envWith(token: string): Environment {
    return { HANDBRAIN_NATS_URL: this.urls.nats.replace(/[^/]*@/g, ''), HANDBRAIN_TOKEN: token };
  }

  worker(
    fixtures: string[],
    { env, token, ...options }: { environment?: string; concurrency?: number; token?: string; env?: Environment } = {},
  ): Promise<Member> {
    const files = fixtures.map((name) =>
      join(CHECKOUT, 'test/fixtures/mesh', name.includes('.') ? name : `${name}.mjs`),
    );
    const flags = Object.entries(options).flatMap(([flag, value]) => [`--${flag}`, String(value)]);
    return new Member(() =>
      this.launch(['worker', ...files, ...flags], { ...(token && this.envWith(token)), ...env }),
    ).ready();
  }

  /** Runs a command against the gateway, to its end. */
  async cli(...args: string[]): Promise<Launched> {
    const command = this.project.launch(args, { HANDBRAIN_URL: this.api.url, HANDBRAIN_TOKEN: TOKEN });
    await command.exited;
    return command;
  }

  async inRedis<T>(use: (redis: Redis) => Promise<T>): Promise<T> {
    const redis = new Redis(this.redis.server.url);
    return use(redis).finally(() => redis.disconnect());
  }

  async inNats<T>(use: (manager: JetStreamManager, nats: NatsConnection) => Promise<T>): Promise<T> {
    // Services answer only there.
    const inboxPrefix = subjects.replies(GATEWAY);
    const nats = await connect({ ...serversIn(this.urls.nats, 'url'), inboxPrefix, noAsyncTraces: true });
    return use(await jetstreamManager(nats), nats).finally(() => nats.close());
  }

  /** The marks made in a task's tree, oldest first. */
  async marks({ root_id }: TaskIds, what?: string): Promise<Mark[]> {
    const marks = (await this.project.lines(`${root_id}.marks`)).map((line) => JSON.parse(line) as Mark);
    return marks.filter((mark) => what === undefined || mark.what === what);
  }

  /** Waits for the nth mark of a kind. */
  marked(task: TaskIds, what: string, nth = 1): Promise<Mark> {
    return until(`an agent marks "${what}" (${nth})`, async () => (await this.marks(task, what))[nth - 1]);
  }

  /** Lets the agents of a task's tree past a gate, now and later. */
  open({ root_id }: TaskIds, gate = 'go'): Promise<void> {
    return writeFile(join(this.project.dir, `${root_id}.${gate}`), '');
  }

  /** Fails if any process lacked a permission in NATS, so that every test checks those. */
  async remove(): Promise<void> {
    await this.project.remove();
    const denied = this.launched.flatMap(({ stderr }) => /NATS: Permissions Violation.*/.exec(stderr) ?? []);
    if (denied.length > 0) throw new Error(denied.join('\n'));
  }
}

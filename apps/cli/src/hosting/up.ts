import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { UP_WORKER, type Problem } from '#contracts';
import { natsConfig, NATS_SERVICES, urlFor, type NatsUser } from '#contracts/nats';
import { createClient } from '#sdk';
import { endOrphans, findServers, startNats, startRedis, type Server } from '#servers';
import { commonSettings, readSettings, type Environment } from '#service';
import { createLogger, type Logger } from '#telemetry';
import { createFolder, readIdentity, writeConnection, writeIdentity } from './data-folder.js';
import { sortFiles } from './files.js';
import { lockFolder } from './lock.js';
import { Parts } from './parts.js';
import { choosePort, LOOPBACK } from './port.js';
import { SERVICES, WITHOUT_NATS_TLS } from './services.js';
import { unlessAborted } from './signals.js';
import { supervise, type Supervised } from './supervise.js';
import type { StartInThread, ThreadPlan } from './thread.js';
import { startWorkerProcess } from './worker-process.js';

/** Its servers are its own, on loopback, and whoever needs a token is given one. */
const NOT_FOR_UP = {
  ...WITHOUT_NATS_TLS,
  HANDBRAIN_TOKEN: undefined,
  // `up` itself listens there, for all its parts.
  HANDBRAIN_METRICS_PORT: undefined,
  HANDBRAIN_TLS_CERT: undefined,
  HANDBRAIN_TLS_KEY: undefined,
  HANDBRAIN_REDIS_CA: undefined,
  HANDBRAIN_REDIS_CERT: undefined,
  HANDBRAIN_REDIS_KEY: undefined,
  // One name would not tell its services apart.
  OTEL_SERVICE_NAME: undefined,
};

/** Generous, as a loaded machine is slow. */
const READY_SECONDS = 120;

export interface UpOptions {
  /** Agent modules, adapter files, and files of teams, policies, quotas and rates. */
  files: string[];
  port: number;
  data: string;
  /** Calls off a start that is under way: `up` stops what it has started, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

interface Access {
  url: string;
  token: string;
}

export interface Mesh extends Access {
  /** Stops the worker, then the services, then the servers. */
  close: () => Promise<void>;
  closed: Promise<void>;
}

interface Hosting {
  env: Environment;
  parts: Parts;
  closing: AbortSignal;
  log: Logger;
  startInThread: StartInThread;
}

/**
 * Runs a whole mesh on loopback, and resolves once it can take work.
 * If it rejects, the caller should exit: a service that was halfway through its start cannot be stopped.
 */
export async function up(options: UpOptions, startInThread: StartInThread): Promise<Mesh> {
  const env = {
    ...process.env,
    ...NOT_FOR_UP,
    HANDBRAIN_LOG: process.env.HANDBRAIN_LOG || 'warn',
    HANDBRAIN_ARTIFACTS: process.env.HANDBRAIN_ARTIFACTS || join(options.data, 'artifacts'),
  };
  const log = createLogger('up', readSettings(commonSettings.omit({ HANDBRAIN_NATS_URL: true }), env));
  const parts = new Parts(log);
  const closing = new AbortController();
  const closed = once(closing.signal, 'abort').then(() => parts.close());
  const close = (): Promise<void> => {
    closing.abort();
    return closed;
  };

  const { signal } = options;
  const callOff = (): void => closing.abort();
  signal?.throwIfAborted();
  signal?.addEventListener('abort', callOff);
  try {
    return { ...(await start(options, { env, parts, closing: closing.signal, log, startInThread })), close, closed };
  } catch (error) {
    await close();
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener('abort', callOff);
  }
}

async function start({ files, port, data }: UpOptions, hosting: Hosting): Promise<Access> {
  const { parts, closing, log } = hosting;
  const { agentFiles, definitions } = await unlessAborted(sortFiles(files), closing);
  createFolder(data);
  await parts.hold('lock', Promise.resolve(lockFolder(data)));
  const identity = readIdentity(data);
  const { token } = identity;
  const [gatewayPort, programs] = await unlessAborted(
    Promise.all([
      choosePort(port, identity.free_port),
      findServers(),
      endOrphans([join(data, 'nats'), join(data, 'redis')]),
    ]),
    closing,
  );

  let publish = (): void => undefined;
  const keepServer = (name: 'nats' | 'redis', startServer: typeof startRedis): Promise<Supervised<Server>> => {
    const { password, port: preferredPort } = identity[name];
    const settings = { program: programs[name], dir: join(data, name), password, preferredPort };
    const start = (previous?: Server): Promise<Server> =>
      startServer({ ...settings, port: previous?.port, detached: true, signal: closing });
    return parts.hold(name, supervise({ name: `${name}-server`, start, onRestart: () => publish(), closing, log }));
  };
  const withLogins: typeof startRedis = (options) =>
    startNats({ ...options, access: (operator) => natsConfig(operator, [...NATS_SERVICES, UP_WORKER]) });
  const [nats, redis] = await Promise.all([keepServer('nats', withLogins), keepServer('redis', startRedis)]);
  closing.throwIfAborted();

  const envOf = (user: NatsUser): Environment => ({
    ...hosting.env,
    HANDBRAIN_NATS_URL: urlFor(user, nats.current.url),
  });
  const startWorker = (): ReturnType<typeof startWorkerProcess> =>
    startWorkerProcess(agentFiles, envOf(UP_WORKER), closing);
  const [, url] = await Promise.all([
    agentFiles.length > 0 && parts.hold('worker', supervise({ name: 'The worker', start: startWorker, closing, log })),
    startServices({ port: gatewayPort, token, redisUrl: redis.current.url }, envOf, hosting),
  ]);

  identity.nats.port = nats.current.port;
  identity.redis.port = redis.current.port;
  if (port === 0) identity.free_port = Number(new URL(url).port);
  writeIdentity(data, identity);
  publish = () =>
    writeConnection(data, {
      url,
      token,
      nats_url: nats.current.url,
      pids: { nats: nats.current.pid, redis: redis.current.pid },
    });
  publish();

  if (definitions.length > 0) {
    const { applyDefinitions } = await import('../definitions/apply.js');
    await unlessAborted(applyDefinitions(createClient({ url, token }), definitions), closing);
  }
  return { url, token };
}

/** Resolves to the gateway's URL once it reports the mesh ready. */
async function startServices(
  { port, token, redisUrl }: { port: number; token: string; redisUrl: string },
  envOf: (user: NatsUser) => Environment,
  { parts, closing, startInThread }: Hosting,
): Promise<string> {
  const gatewayEnv = {
    ...envOf('gateway'),
    HANDBRAIN_HOST: LOOPBACK,
    HANDBRAIN_PORT: String(port),
    HANDBRAIN_TOKEN: token,
  };
  const plan: ThreadPlan = {
    // Under a fixed name the runtime takes its partitions back at once, instead of waiting out its old leases.
    runtime: { ...envOf('runtime'), HANDBRAIN_INSTANCE: 'up' },
    state: { ...envOf('state'), HANDBRAIN_REDIS_URL: redisUrl },
  };
  const [{ url }] = await Promise.all([
    parts.hold('gateway', unlessAborted(SERVICES.gateway(gatewayEnv), closing)),
    parts.hold('registry', unlessAborted(SERVICES.registry(envOf('registry')), closing)),
    parts.hold('runtime and state', unlessAborted(startInThread(plan), closing)),
  ]);
  await untilReady(url, closing);
  return url;
}

async function untilReady(url: string, closing: AbortSignal): Promise<void> {
  const deadline = performance.now() + READY_SECONDS * 1000;
  for (;;) {
    const response = await unlessAborted(fetch(`${url}/readyz`), closing);
    if (response.ok) return;
    const { detail } = (await response.json()) as Problem;
    if (performance.now() > deadline) throw new Error(`The mesh is not ready after ${READY_SECONDS} s: ${detail}`);
    await delay(20);
  }
}

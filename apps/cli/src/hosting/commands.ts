import { Argument, InvalidArgumentError, type Command } from 'commander';
import { LOCAL_WORKER } from '#contracts';
import { createClient } from '#sdk';
import type { Service } from '#service';
import { DEFAULT_DATA, readConnection } from '../connection.js';
import { host } from './host.js';
import { launch } from './launch.js';
import { addNatsConfig } from './nats-config.js';
import { SERVICES, startWorker, WITHOUT_NATS_TLS, WORKER_DEFAULTS } from './services.js';
import { unlessAborted } from './signals.js';

const DEFAULT_PORT = 7400;

const integer =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };

const parsePort = integer(0, 65535);

/** Not the operator's own login, so that such a worker is confined like any other. */
async function localUrlIn(data: string): Promise<string> {
  const [{ nats_url }, { urlFor }] = await Promise.all([readConnection(data), import('#contracts/nats')]);
  return urlFor(LOCAL_WORKER, nats_url);
}

function printReady({ url }: Service & { url?: string }): void {
  console.log(url ? `ready ${url}` : 'ready');
}

/** On stderr, as programs read stdout, where `ready` is all that there is. The mesh is of use without a link. */
async function printLink({ url, token }: { url: string; token: string }): Promise<void> {
  const link = createClient({ url, token, retry_for: '0ms' }).signInLink();
  const text = await link.then(
    (made) => `${made.url} (signs in once; "handbrain dashboard" prints another link)`,
    (error: unknown) => `${url}/ (no sign-in link: ${(error as Error).message})`,
  );
  console.error(`Dashboard: ${text}`);
}

export function addHostingCommands(program: Command): void {
  program
    .command('up')
    .description('Start NATS, Redis and all services on this machine, and serve the agents and teams named')
    .argument('[files...]', 'agent modules, adapter files, and files of teams, policies, quotas and rates')
    .option('--port <port>', 'the port of the HTTP API; 0 takes a free one', parsePort, DEFAULT_PORT)
    .option('--data <dir>', 'the folder that holds the mesh', DEFAULT_DATA)
    .addHelpText('after', '\nExample:\n  handbrain up editor.ts notes.yaml team.yaml')
    .action(async (files: string[], options: { port: number; data: string }) => {
      await host(async (signal) => {
        const mesh = await launch({ files, ...options, signal });
        await printLink(mesh);
        return mesh;
      }, printReady);
    });

  program
    .command('worker')
    .description('Serve agents for a mesh that is running')
    .argument('<files...>', 'agent modules and adapter files')
    .option('--concurrency <n>', 'turns at once for each agent', integer(1, 100_000), WORKER_DEFAULTS.concurrency)
    .option('--environment <name>', 'the set of workers to join', WORKER_DEFAULTS.environment)
    .option('--data <dir>', `the folder of "handbrain up" (default: HANDBRAIN_NATS_URL if set, else ${DEFAULT_DATA})`)
    .addHelpText(
      'after',
      `
HANDBRAIN_TOKEN is its token, from "handbrain token --agent NAME", which gives it its tenant and its agents.
Without one it needs --data or the operator's NATS URL, and serves the tenant "default".

Example:
  handbrain worker editor.ts --concurrency 4`,
    )
    .action(async (files: string[], { data, ...options }: typeof WORKER_DEFAULTS & { data?: string }) => {
      const env =
        data === undefined && process.env.HANDBRAIN_NATS_URL
          ? process.env
          : {
              ...process.env,
              ...WITHOUT_NATS_TLS,
              HANDBRAIN_NATS_URL: await localUrlIn(data ?? DEFAULT_DATA),
            };
      await host((signal) => unlessAborted(startWorker({ files, ...options }, env), signal), printReady);
    });

  program
    .command('serve')
    .description('Run one service against your own NATS and Redis')
    .addArgument(new Argument('<service>', 'which service').choices(Object.keys(SERVICES)))
    .option('--port <port>', `the gateway's port (default: HANDBRAIN_PORT if set, else ${DEFAULT_PORT})`, parsePort)
    .addHelpText(
      'after',
      `
Every service needs HANDBRAIN_NATS_URL, with its own login from "handbrain nats-config --urls".
The gateway also needs HANDBRAIN_TOKEN, and state HANDBRAIN_REDIS_URL.

Example:
  HANDBRAIN_NATS_URL=nats://runtime:PASSWORD@nats:4222 handbrain serve runtime`,
    )
    .action(async (name: keyof typeof SERVICES, { port }: { port?: number }) => {
      if (port !== undefined && name !== 'gateway') throw new Error(`--port is for the gateway; ${name} has no port`);
      const env = { ...process.env, HANDBRAIN_PORT: port?.toString() ?? process.env.HANDBRAIN_PORT };
      await host((signal) => unlessAborted<Service>(SERVICES[name](env), signal), printReady);
    });

  addNatsConfig(program);
}

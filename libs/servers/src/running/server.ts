import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync } from 'node:fs';
import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import getPort from 'get-port';

export const HOST = '127.0.0.1';
const STOP_TIMEOUT_MS = 10_000;
const PORT_ATTEMPTS = 4;

export interface ServerOptions {
  program: string;
  /** Holds the data and `server.log`. It is created if need be. */
  dir: string;
  /** This port or none. Without it, a free one is taken. */
  port?: number;
  /** The free port to try first. */
  preferredPort?: number;
  /** Random by default. To restart a server under the same URL, pass its `port` and `password`. */
  password?: string;
  /** Keeps a terminal's Ctrl-C from reaching the server, for a caller that stops things in order. */
  detached?: boolean;
  /** Gives up a start that is under way. */
  signal?: AbortSignal;
}

export interface Server {
  /** Carries the password. */
  url: string;
  port: number;
  password: string;
  pid: number;
  exited: Promise<void>;
  /** Resolves once the process is gone. The default signal is SIGTERM. */
  stop: (signal?: NodeJS.Signals) => Promise<void>;
}

interface Place {
  dir: string;
  port: number;
  password: string;
}

/** What differs between NATS and Redis. */
export interface Kind {
  name: string;
  /** They name the folder and no secret, as they are how a server is recognised among the machine's processes. */
  args: (dir: string) => string[];
  /** Written to `server.conf`, which is also the server's standard input. */
  config: (place: Place) => string;
  url: (place: Place) => string;
  /** Logs in and pings. Only our own server, once it is ready, answers PONG. */
  ping: (place: Place) => string;
}

class PortInUse extends Error {}

export async function startServer(kind: Kind, options: ServerOptions): Promise<Server> {
  await mkdir(options.dir, { recursive: true, mode: 0o700 });
  const dir = await realpath(options.dir);
  const password = options.password ?? randomBytes(24).toString('hex');
  let port = options.port ?? options.preferredPort;
  for (let attempt = 1; ; attempt++) {
    try {
      return await launch(kind, { dir, password, port: port ?? (await getPort({ host: HOST })) }, options);
    } catch (error) {
      if (!(error instanceof PortInUse) || options.port !== undefined || attempt === PORT_ATTEMPTS) throw error;
      port = undefined;
    }
  }
}

async function launch(kind: Kind, place: Place, { program, detached, signal }: ServerOptions): Promise<Server> {
  const { dir, port, password } = place;
  const [configFile, logFile] = [join(dir, 'server.conf'), join(dir, 'server.log')];
  await writeFile(configFile, kind.config(place), { mode: 0o600 });
  const [config, log] = [openSync(configFile, 'r'), openSync(logFile, 'a')];
  const logStart = fstatSync(log).size;
  const child = spawn(program, kind.args(dir), { stdio: [config, log, log], detached });
  closeSync(config);
  closeSync(log);

  const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()));
  await once(child, 'spawn');
  const kill = (): boolean => child.kill('SIGKILL');
  process.once('exit', kill);
  child.once('exit', () => process.off('exit', kill));
  const stop = async (how: NodeJS.Signals = 'SIGTERM'): Promise<void> => {
    child.kill(how);
    const timer = setTimeout(kill, STOP_TIMEOUT_MS);
    await exited;
    clearTimeout(timer);
  };

  while (!(await answers(port, kind.ping(place)))) {
    if (signal?.aborted) await stop('SIGKILL');
    signal?.throwIfAborted();
    if (child.exitCode !== null || child.signalCode !== null) {
      const said = (await readFile(logFile)).subarray(logStart).toString().trim();
      if (/address (already )?in use/i.test(said))
        throw new PortInUse(`${kind.name} cannot start: port ${port} is in use`);
      throw new Error(`${kind.name} stopped while starting (see ${logFile}): ${said.split('\n').at(-1) ?? ''}`);
    }
    await delay(15);
  }
  return { url: kind.url(place), port, password, pid: child.pid as number, exited, stop };
}

function answers(port: number, ping: string): Promise<boolean> {
  return new Promise((resolve) => {
    let heard = '';
    const socket = connect({ host: HOST, port, timeout: 1000 }, () => socket.write(ping));
    socket.on('data', (data) => {
      heard += data.toString();
      if (/^(\+?PONG|-)/m.test(heard)) socket.destroy();
    });
    socket.on('timeout', () => socket.destroy());
    socket.on('error', () => undefined);
    socket.on('close', () => resolve(/^\+?PONG/m.test(heard)));
  });
}

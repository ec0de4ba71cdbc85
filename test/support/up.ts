import { spawn } from 'node:child_process';
import { mkdtemp, readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createClient, type Client } from '#sdk';
import { listProcesses } from '#servers';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

type Environment = Record<string, string | undefined>;

export interface Connection {
  url: string;
  token: string;
  nats_url: string;
  pids: { nats: number; redis: number };
}

/** A command in a process group of its own, as a shell would start it. */
export interface Launched {
  pid: number;
  stdout: string;
  stderr: string;
  /** The exit code, or the signal that ended it. */
  exited: Promise<number | string | null>;
  /** Resolves to the line that starts with `ready`. */
  ready: () => Promise<string>;
}

export interface Up extends Connection {
  process: Launched;
  client: Client;
}

export async function until<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<Exclude<T, false>>> {
  for (const began = Date.now(); Date.now() < began + 90_000;) {
    const found = await check();
    if (found) return found as NonNullable<Exclude<T, false>>;
    // Less often as it goes on, or the asking would starve what is waited for.
    await delay(Math.min(25 + (Date.now() - began) / 8, 250));
  }
  throw new Error(`Gave up waiting until ${what}`);
}

/** A user's temporary folder, in which real `handbrain` commands run. */
export class Project {
  /** How `handbrain` is called. */
  command = [process.execPath, join(CHECKOUT, 'dist/bundle/main.js')];
  private readonly running = new Set<Launched>();

  private constructor(readonly dir: string) {}

  static async create(): Promise<Project> {
    return new Project(await realpath(await mkdtemp(join(tmpdir(), 'handbrain-up-'))));
  }

  /** Gives the file's absolute path. */
  async write(name: string, text: string): Promise<string> {
    await writeFile(join(this.dir, name), text);
    return join(this.dir, name);
  }

  /** A file's lines, or none if it does not exist yet. */
  async lines(name: string): Promise<string[]> {
    return (await readFile(join(this.dir, name), 'utf8').catch(() => '')).split('\n').filter(Boolean);
  }

  /** Whether any file has this text, the servers' included. */
  async holds(text: string): Promise<boolean> {
    const names = await readdir(this.dir, { recursive: true });
    const files = await Promise.all(names.map((name) => readFile(join(this.dir, name)).catch(() => Buffer.of())));
    return files.some((bytes) => bytes.includes(text));
  }

  launch(args: string[], env: Environment = {}, command = this.command): Launched {
    const [program = '', ...rest] = [...command, ...args];
    // A developer's own mesh must stay out of reach.
    const ownMesh = { HANDBRAIN_URL: undefined, HANDBRAIN_TOKEN: undefined, HANDBRAIN_NATS_URL: undefined };
    const child = spawn(program, rest, {
      cwd: this.dir,
      // Reading a machine's extra certificates would triple the time that Node takes to start.
      env: { ...process.env, ...ownMesh, NODE_EXTRA_CA_CERTS: undefined, HANDBRAIN_LEASE: '2s', ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    const launched: Launched = {
      pid: child.pid as number,
      stdout: '',
      stderr: '',
      exited: new Promise((resolve) => child.once('close', (code, signal) => resolve(code ?? signal))),
      ready: () =>
        until('it is ready', () => {
          const line = /^ready.*(?=\n)/m.exec(launched.stdout)?.[0];
          if (!line && !this.running.has(launched)) throw new Error(`It ended before it was ready: ${launched.stderr}`);
          return line;
        }),
    };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (launched.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (launched.stderr += text));
    this.running.add(launched);
    child.once('close', () => this.running.delete(launched));
    return launched;
  }

  /** Starts `handbrain up` on a free port and the default data folder, and waits until it is ready. */
  async up(files: string[] = [], env: Environment = {}): Promise<Up> {
    const launched = this.launch(['up', ...files, '--port', '0'], env);
    await launched.ready();
    const connection = await this.connection();
    return { ...connection, process: launched, client: createClient({ url: connection.url, token: connection.token }) };
  }

  async connection(): Promise<Connection> {
    return JSON.parse(await readFile(join(this.dir, '.handbrain/connection.json'), 'utf8')) as Connection;
  }

  /** Those that name this folder: its servers, and whatever was given one of its files by absolute path. */
  async processes(): Promise<{ pid: number; command: string }[]> {
    return (await listProcesses()).filter(({ command }) => command.includes(this.dir));
  }

  async killAll(): Promise<void> {
    for (const { pid } of this.running) kill(-pid);
    await until('all its processes are gone', async () => {
      const left = await this.processes();
      for (const { pid } of left) kill(pid);
      return left.length === 0 && this.running.size === 0;
    });
  }

  async remove(): Promise<void> {
    await this.killAll();
    await rm(this.dir, { recursive: true });
  }
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { cp, mkdir, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import getPort from 'get-port';
import { findServers } from '#servers';
import { CHECKOUT, Project, type Launched } from '../support/up.js';

export type Variables = Record<string, string>;
type StandIn = (call: { args: string[]; env: Variables; input: string }) => Promise<string>;

const read = (file: string) => readFileSync(join(CHECKOUT, file), 'utf8');
const IMAGE = read('deploy/Dockerfile').split('\nFROM ').at(-1) ?? '';
export const ENTRYPOINT = JSON.parse(/^ENTRYPOINT (.*)/m.exec(IMAGE)?.[1] ?? '') as string[];
export const IMAGE_ENV = Object.fromEntries(
  [...IMAGE.matchAll(/^ENV (\w+)=(.*)/gm)].map((found) => found.slice(1)),
) as Variables;

/** The shell blocks under a heading of docs/operations/deploying.md. */
export function stepsUnder(heading: string): string[] {
  const section = read('docs/operations/deploying.md').split(`# ${heading}\n`)[1]?.split('\n##')[0] ?? '';
  return [...section.matchAll(/```sh\n(.*?)```/gs)].map(([, steps = '']) => steps);
}

/** A container as a plain process. Only its addresses and paths differ from what was declared. */
export class Container {
  process!: Launched;

  constructor(
    private readonly machine: Machine,
    readonly command: string[],
    readonly env: Variables,
    /** What each port, address or path that it knows is here. */
    readonly places: Variables,
  ) {}

  here(text: string): string {
    const known = Object.keys(this.places).map((place) => place.replaceAll('.', '\\.'));
    return text.replace(
      new RegExp(`(?<![\\w.-])(${known.join('|')})(?![\\w.-])`, 'g'),
      (one) => this.places[one] ?? one,
    );
  }

  exec(command: string[]): Launched {
    const env = Object.entries(this.env).map(([name, value]) => [name, this.here(value)] as const);
    return this.machine.launch(
      command.map((word) => this.here(word)),
      Object.fromEntries(env),
    );
  }

  start(): this {
    this.process = this.exec(this.command);
    return this;
  }

  stop(signal = 'SIGTERM'): Launched['exited'] {
    process.kill(this.process.pid, signal);
    return this.process.exited;
  }
}

/** A copy of the deployment files, with stand-ins for the programs that need a container engine or a cluster. */
export class Machine {
  private readonly standIns = new Map<string, StandIn>();
  private readonly server = createServer((request, response) => {
    json(request)
      .then((call) => this.standIns.get(request.url?.slice(1) ?? '')?.(call as Parameters<StandIn>[0]))
      .then(
        (output) => response.end(output),
        (error: unknown) => response.writeHead(500).end(String(error)),
      );
  });

  private constructor(readonly project: Project) {}

  static async create(): Promise<Machine> {
    const machine = new Machine(await Project.create());
    const { nats, redis } = await findServers();
    await mkdir(machine.path('bin'));
    const links = {
      'bin/handbrain': join(CHECKOUT, 'dist/bundle/main.js'),
      'bin/nats-server': nats,
      'bin/redis-server': redis,
      // It is the image's working folder too.
      examples: join(CHECKOUT, 'examples'),
      node_modules: join(CHECKOUT, 'node_modules'),
    };
    for (const [name, target] of Object.entries(links)) await symlink(target, machine.path(name));
    for (const name of ['deploy', 'docker-compose.yml'])
      await cp(join(CHECKOUT, name), machine.path(name), { recursive: true });
    await once(machine.server.listen(0, '127.0.0.1'), 'listening');
    return machine;
  }

  path(name: string): string {
    return join(this.project.dir, name);
  }

  async standIn(name: string, answer: StandIn): Promise<void> {
    this.standIns.set(name, answer);
    const url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/${name}`;
    const script = `#!/bin/sh\nexec node '${join(CHECKOUT, 'test/deploy/stand-in.mjs')}' ${url} "$@"\n`;
    await writeFile(this.path(`bin/${name}`), script, { mode: 0o755 });
  }

  /** With these variables, and none of the tests' own. */
  launch(command: string[], env: Variables = {}): Launched {
    const none = Object.fromEntries([...Object.keys(process.env), 'HANDBRAIN_LEASE'].map((name) => [name, undefined]));
    const PATH = [this.path('bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(':');
    return this.project.launch([], { ...none, PATH, HOME: this.project.dir, ...env }, command);
  }

  shell(steps = 'false', env?: Variables): Promise<string> {
    return outputOf(this.launch(['bash', '-euo', 'pipefail', '-c', steps], env));
  }

  async remove(): Promise<void> {
    await this.project.remove();
    this.server.close();
  }
}

/** Below those that the system hands out, as it is a while before a process listens there. */
export const freePort = async () => String(await getPort({ host: '127.0.0.1', port: randomInt(10_000, 32_000) }));

/** A free port of loopback for each that a container listens on. */
export async function ownPorts(...ports: number[]): Promise<Variables> {
  const places: Variables = { '0.0.0.0': '127.0.0.1' };
  for (const port of ports) places[port] = await freePort();
  return places;
}

export async function outputOf(launched: Launched): Promise<string> {
  if ((await launched.exited) !== 0) throw new Error(launched.stderr + launched.stdout);
  return launched.stdout;
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect as connectNats } from '@nats-io/transport-node';
import {
  endOrphans,
  findServers,
  startNats,
  startRedis,
  type Programs,
  type Server,
  type ServerOptions,
} from '../index.js';

const starters = { nats: startNats, redis: startRedis };
let programs: Programs;
let root: string;
let dir: string;
let started: Server[];

beforeAll(async () => {
  programs = await findServers();
});

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'handbrain-servers-'));
  dir = join(root, `it's "my" [数据] $HOME`);
  started = [];
});

afterEach(async () => {
  await Promise.all(started.map((server) => server.stop('SIGKILL')));
  await rm(root, { recursive: true });
});

async function start(name: keyof Programs, options: Partial<ServerOptions> = {}): Promise<Server> {
  const server = await starters[name]({ program: programs[name], dir, ...options });
  started.push(server);
  return server;
}

async function askRedis(port: number, ...commands: string[]): Promise<string> {
  const socket = connect(port, '127.0.0.1');
  socket.write([...commands, 'QUIT', ''].join('\r\n'));
  return (await socket.toArray()).join('');
}

const logIn = ({ url }: Server) => {
  const { host, username, password } = new URL(url);
  return connectNats({ servers: host, user: username, pass: password, reconnect: false });
};

const isAlive = (pid: number | undefined) => {
  try {
    return process.kill(pid ?? NaN, 0);
  } catch {
    return false;
  }
};

describe('startRedis', () => {
  it('needs its password, syncs every write and evicts nothing', async () => {
    const { port, url } = await start('redis');
    expect(await askRedis(port, 'GET a')).toContain('NOAUTH');
    const settings = await askRedis(port, `AUTH ${new URL(url).password}`, 'CONFIG GET *');
    for (const pair of ['appendfsync always', 'maxmemory-policy noeviction', 'bind 127.0.0.1', 'save  ']) {
      expect(settings.replace(/\r\n(\$\d+\r\n)?/g, ' ')).toContain(` ${pair}`);
    }
  });

  it('has all its data the moment it resolves after a kill', async () => {
    const first = await start('redis');
    const { port, password } = first;
    await askRedis(port, `AUTH ${password}`, `EVAL "for i=1,200000 do redis.call('SET',i,i) end" 0`);
    await first.stop('SIGKILL');
    expect((await start('redis', { port, password })).url).toBe(first.url);
    expect(await askRedis(port, `AUTH ${password}`, 'DBSIZE')).toContain(':200000');
  });

  it('names the log when its data is damaged, and leaves the data alone', async () => {
    const manifest = join(dir, 'appendonlydir', 'appendonly.aof.manifest');
    await mkdir(join(manifest, '..'), { recursive: true });
    await writeFile(manifest, 'damaged\n');
    await expect(start('redis')).rejects.toThrow(/Redis stopped while starting.*server\.log.*manifest/);
    expect(await readFile(manifest, 'utf8')).toBe('damaged\n');
  });
});

describe('startNats', () => {
  it('needs its password', async () => {
    const { port } = await start('nats');
    await expect(connectNats({ servers: `127.0.0.1:${port}` })).rejects.toThrow(/authorization/i);
  });

  it('keeps its streams across a restart', async () => {
    const first = await start('nats');
    const before = await logIn(first);
    await (await jetstreamManager(before)).streams.add({ name: 'kept', subjects: ['kept'] });
    await jetstream(before).publish('kept', 'hello');
    await before.close();
    await first.stop();

    await start('nats', { port: first.port, password: first.password });
    const after = await logIn(first);
    const { state } = await (await jetstreamManager(after)).streams.info('kept');
    await after.close();
    expect(state.messages).toBe(1);
  });
});

describe.each(['nats', 'redis'] as const)('either server: %s', (name) => {
  it('keeps its password in a file that only its owner can read', async () => {
    const { password } = await start(name);
    expect(await readFile(join(dir, 'server.conf'), 'utf8')).toContain(password);
    expect((await stat(join(dir, 'server.conf'))).mode & 0o777).toBe(0o600);
  });

  it('refuses a port that is taken, and gives up one that it only prefers', async () => {
    const { port } = await start(name, { dir: join(root, 'other') });
    await expect(start(name, { port })).rejects.toThrow(`port ${port} is in use`);
    expect((await start(name, { preferredPort: port })).port).not.toBe(port);
  });

  it('names a program that is missing', async () => {
    await expect(start(name, { program: join(root, 'missing') })).rejects.toThrow(/missing ENOENT/);
  });

  it('ends a start that is called off', async () => {
    const program = join(root, 'silent');
    await writeFile(program, '#!/bin/sh\nexec sleep 600\n', { mode: 0o755 });
    const signal = AbortSignal.abort(new Error('called off'));
    await expect(start(name, { program, signal })).rejects.toThrow('called off');
  });

  it('is ended as an orphan of its own folder only', async () => {
    const orphan = await start(name);
    const neighbour = await start(name, { dir: `${dir}2` });
    const reader = spawn('tail', ['-f', join(dir, 'server.conf')], { stdio: 'ignore' });
    try {
      await endOrphans([dir]);
      await orphan.exited;
      expect([neighbour.pid, reader.pid].map(isAlive)).toEqual([true, true]);
    } finally {
      reader.kill();
      await once(reader, 'exit');
    }
  });
});

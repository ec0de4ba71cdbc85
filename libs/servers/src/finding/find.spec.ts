import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import type { Route } from './cache.js';
import { findServer, findServers } from './find.js';
import { BUILD, natsReleaseRoute } from './nats-release.js';
import { NATS, REDIS } from './requirement.js';

let root: string;
let cache: string;
let said: string[];

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'handbrain-find-'));
  cache = join(root, `the user's "cache"`);
  said = [];
});

afterEach(() => rm(root, { recursive: true }));

/** A stand-in for a version that cannot be had here. It only prints its banner. */
async function standIn(path: string, banner: string): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `#!/bin/sh\necho '${banner}'\n`, { mode: 0o755 });
  return path;
}

const nats = (folder: string, version: string) => standIn(join(folder, 'nats-server'), `nats-server: v${version}`);
const versionOf = (program: string) => execFileSync(program, ['--version'], { encoding: 'utf8' });
const routeTo = (version: string): Route => ({
  source: `source ${version}`,
  fetch: async (folder) => ({ program: await nats(folder, version) }),
});

function find(env: Record<string, string>, routes: Route[] = [], requirement = NATS): Promise<string> {
  const settings = { PATH: join(root, 'empty'), HANDBRAIN_CACHE: cache, ...env };
  return findServer(
    requirement,
    () => Promise.resolve(routes),
    settings,
    (line) => said.push(line),
  );
}

describe('a setting', () => {
  it('comes before PATH', async () => {
    await nats(join(root, 'bin'), '2.12.0');
    const chosen = await nats(root, '2.10.0');
    expect(await find({ PATH: join(root, 'bin'), HANDBRAIN_NATS_SERVER: chosen })).toBe(chosen);
  });

  it('is an error if it names a program that is missing or is something else', async () => {
    await expect(find({ HANDBRAIN_NATS_SERVER: join(root, 'gone') })).rejects.toThrow(/gone, but it does not run/);
    const other = await standIn(join(root, 'other'), 'v3.0.0');
    await expect(find({ HANDBRAIN_NATS_SERVER: other })).rejects.toThrow('it is not nats-server');
  });

  it('is an error if its version is too old, and both servers are reported at once', async () => {
    const finding = findServers({
      HANDBRAIN_NATS_SERVER: await nats(root, '2.9.10'),
      HANDBRAIN_REDIS_SERVER: await standIn(join(root, 'redis'), 'Redis server v=6.2.14 sha=0'),
    });
    await expect(finding).rejects.toThrow(/NATS_SERVER.*2\.9\.10, and 2\.10.*REDIS_SERVER.*6\.2\.14, and 7\.0/);
  });
});

describe('PATH', () => {
  it('passes over an old version, with a word', async () => {
    const old = await nats(join(root, 'a'), '2.9.10');
    const recent = await nats(join(root, 'b'), '2.10.27');
    expect(await find({ PATH: `${dirname(old)}:${dirname(recent)}` })).toBe(recent);
    expect(said).toEqual([`Passing over ${old}: it is version 2.9.10, and 2.10 or later is needed.`]);
  });

  it.each(['Server v=7.2.5 sha=0', 'Valkey server v=10.0.1 sha=0'])('takes Valkey for Redis: %s', async (banner) => {
    const valkey = await standIn(join(root, 'valkey-server'), banner);
    expect(await find({ PATH: root }, [], REDIS)).toBe(valkey);
  });
});

describe('the cache', () => {
  it('takes the first route whose program will do, says so, and is silent the next time', async () => {
    const broken: Route = { source: 'nowhere', fetch: () => Promise.reject(new Error('no network')) };
    const program = await find({}, [broken, routeTo('2.9.10'), routeTo('2.11.0'), routeTo('2.12.0')]);
    expect(versionOf(program)).toContain('2.11.0');
    expect(said.join('\n')).toMatch(/no network.*version 2\.9\.10.*Installing nats-server from source 2\.11\.0 into/s);
    expect(await readdir(cache)).toHaveLength(2);

    said = [];
    expect(await find({})).toBe(program);
    expect(said).toEqual([]);
  });

  it('replaces a program that no longer runs', async () => {
    const program = await find({}, [routeTo('2.11.0')]);
    const [, folder = ''] = (await readdir(cache)).sort();
    await rm(join(cache, folder), { recursive: true });
    await find({}, [routeTo('2.12.0')]);
    expect(versionOf(program)).toContain('2.12.0');
  });

  it('gives a working program to each of several installers at once', async () => {
    const versions = await Promise.all([1, 2, 3, 4].map(() => find({}, [routeTo('2.11.0')]).then(versionOf)));
    expect(versions).toEqual(Array(4).fill('nats-server: v2.11.0\n'));
  });

  it('says what to install when every route fails, and keeps nothing', async () => {
    await expect(find({}, [routeTo('2.9.10')])).rejects.toThrow(
      /nats-server 2\.10 or later is needed.*brew install nats-server.*HANDBRAIN_NATS_SERVER/,
    );
    expect(await readdir(cache)).toEqual([]);
  });
});

describe("the makers' release", () => {
  async function findInRelease(alter: (archive: Buffer) => Buffer): Promise<string> {
    await nats(join(root, BUILD), '2.15.1');
    execFileSync('tar', ['-czf', 'archive', BUILD], { cwd: root });
    const archive = await readFile(join(root, 'archive'));
    const files: Record<string, Buffer | string> = {
      '/SHA256SUMS': `${createHash('sha256').update(archive).digest('hex')}  ${BUILD}.tar.gz\n`,
      [`/${BUILD}.tar.gz`]: alter(archive),
    };
    const server = createServer(({ url = '' }, response) => response.end(files[url])).listen(0, '127.0.0.1');
    await once(server, 'listening');
    try {
      return await find({}, [
        natsReleaseRoute({ release: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }),
      ]);
    } finally {
      server.close();
    }
  }

  it('is unpacked if it matches its checksum', async () => {
    expect(versionOf(await findInRelease((archive) => archive))).toContain('2.15.1');
  });

  it('is refused if it does not', async () => {
    await expect(findInRelease((archive) => Buffer.concat([archive, Buffer.of(0)]))).rejects.toThrow(
      'not be installed',
    );
    expect(said.at(-1)).toContain('does not match its published checksum');
    expect(await readdir(cache)).toEqual([]);
  });
});

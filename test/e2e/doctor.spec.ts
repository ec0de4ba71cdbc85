import { randomBytes } from 'node:crypto';
import { chmod, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { FORMAT } from '#contracts';
import { CONFIG_MARK, natsConfig, urlFor } from '#contracts/nats';
import { findServers, startNats, startRedis } from '#servers';
import { makeCertificates } from '../support/certificates.js';
import { ask } from '../support/clusters.js';
import { doctor, like } from '../support/doctor.js';
import { Backing } from '../support/mesh.js';
import { Project, until } from '../support/up.js';

let project: Project;
beforeEach(async () => void (project = await Project.create()));
afterEach(() => project.remove());

async function redisWith(extra = '', name = 'redis') {
  const options = { program: (await findServers()).redis, dir: join(project.dir, name) };
  return Backing.start((given) => startRedis({ ...given, extra }), options);
}

async function natsWith(access: typeof natsConfig, name = 'nats') {
  return startNats({ program: (await findServers()).nats, dir: join(project.dir, name), access });
}

test('before any mesh it says which servers it finds, and installs and makes nothing', async () => {
  const old = await project.write('nats-server', '#!/bin/sh\necho "nats-server: v2.12.5"\n');
  await chmod(old, 0o755);
  const env = { PATH: project.dir, HANDBRAIN_CACHE: 'cache', HANDBRAIN_ARTIFACTS: 'nats-server/artifacts' };
  const run = project.launch(['doctor'], { ...env, CI: 'true', HANDBRAIN_NATS_SERVER: '', HANDBRAIN_REDIS_SERVER: '' });
  expect(await run.exited).toBe(1);
  expect(run.stdout).toMatch(/^ok +connections +There is no mesh in .handbrain yet/m);
  expect(run.stdout).toMatch(/^fault +versions .*nats-server is version 2.12.5, .*\n +Install NATS 2.12.6/m);
  expect(run.stdout).toMatch(/^warning +versions +No Redis/m);
  expect(run.stdout).toMatch(/^fault +disk .*artifacts cannot be written: .*nats-server is a file/m);
  expect(await readdir(project.dir)).toEqual(['nats-server']);
});

test('a running "up" is sound, and is left as it was; a stopped one has its files checked', async () => {
  const up = await project.up();
  const { troubles, unchecked, findings } = await doctor(
    project,
    { HANDBRAIN_REDIS_URL: 'ignored' },
    '--data',
    '.handbrain',
  );
  expect([...troubles.filter((line) => !line.includes('free of')), ...unchecked]).toEqual([]);
  expect(new Set(findings.map(({ check }) => check)).size).toBe(9);

  const wrong = await doctor(project, { HANDBRAIN_URL: up.url, HANDBRAIN_TOKEN: 'guessable' });
  expect(wrong.troubles).toEqual(
    like(/^fault credentials: The gateway refuses/, /^fault credentials: .*fewer than 24/),
  );

  process.kill(up.process.pid, 'SIGTERM');
  await up.process.exited;
  await chmod(join(project.dir, '.handbrain/identity.json'), 0o644);
  const stopped = await doctor(project, {});
  expect(stopped.troubles).toContainEqual(expect.stringMatching(/^fault credentials: .*identity.json .* mode 644/));
  expect(stopped.unchecked).toEqual(like(/is not running/));
  expect(stopped.findings.map(({ remedy }) => remedy)).toContain('Run: chmod 600 .handbrain/identity.json');
});

test("with state's settings it finds what is wrong with both servers and a replica, and its remedies mend it", async () => {
  const nats = await natsWith(
    (operator) => `max_payload: 64KB\n${natsConfig(operator).replaceAll(CONFIG_MARK, 'old')}`,
  );
  const primary = await redisWith('appendfsync everysec\nmaxmemory-policy allkeys-lru\nrepl-diskless-sync-delay 0\n');
  const { port, password, url } = primary.server;
  const follows = `replicaof 127.0.0.1 ${port}\nmasterauth ${password}\nappendonly no\n`;
  const replica = await Backing.start((given) => startRedis({ ...given, extra: follows }), {
    ...primary.options,
    dir: join(project.dir, 'replica'),
    password,
  });
  await ask(primary, 'SET', 'handbrain:mesh', '{"format":1,"partitions":2}');
  await ask(primary, 'HSET', 'handbrain:{1}:lease', 'expires', Date.now() + 3_600_000);
  await until('it is replicated', async () => (await ask(primary, 'INFO', 'replication')).includes('state=online'));
  const writes = async () => /rdb_changes_since_last_save:\d+/.exec(await ask(primary, 'INFO', 'persistence'))?.[0];
  const before = await writes();

  const env = { HANDBRAIN_NATS_URL: urlFor('state', nats.url), HANDBRAIN_REDIS_URL: url };
  const { troubles, unchecked, findings } = await doctor(project, env);
  expect(troubles).toEqual(
    like(
      /^fault versions: NATS .* only 65536 bytes/,
      /^fault fsync: Redis .* appendfsync is everysec/,
      /^fault fsync: The replica .* appendonly is off/,
      /^fault eviction: Redis .* allkeys-lru/,
      /^warning replicas: .* 1 replica online, but state waits for none/,
      /^fault credentials: NATS .* another version's nats-config/,
      /^fault partitions: 1 of 2 partitions have no owner/,
    ),
  );
  expect(unchecked).toEqual(like(/The gateway/, /JetStream's storage/, /artifacts/));
  expect(await writes()).toBe(before);

  for (const { message, remedy = '' } of findings) {
    const words = /"CONFIG (SET .*)"/.exec(remedy)?.[1]?.split(' ');
    if (words) await ask(message.startsWith('The replica') ? replica : primary, 'CONFIG', ...words);
  }
  await ask(primary, 'HSET', 'handbrain:{0}:lease', 'expires', Date.now() + 3_600_000);
  const mended = { HANDBRAIN_NATS_URL: urlFor('state', (await natsWith(natsConfig, 'mended')).url) };
  expect((await doctor(project, { ...env, ...mended, HANDBRAIN_REDIS_REPLICAS: '1' })).troubles).toEqual([]);
});

test('it finds servers that are open, full, failing or of a later version, and a certificate near its end', async () => {
  const nats = await natsWith(
    (user) => `authorization ${JSON.stringify({ users: [user] })}\nno_auth_user: ${user.user}`,
  );
  const redis = await redisWith();
  const { port, url } = redis.server;
  const client = new Redis(url);
  await client.set('handbrain:mesh', JSON.stringify({ format: FORMAT + 1, partitions: 8 }));
  // A rewrite cannot put its new file where a folder is.
  await mkdir(join(project.dir, 'redis/appendonlydir/appendonly.aof.2.base.rdb/in-the-way'), { recursive: true });
  await client.bgrewriteaof();
  await until('it has failed', async () => (await client.info('persistence')).includes('bgrewrite_status:err'));
  await client.config('SET', 'maxmemory', '500kb', 'requirepass', '');
  client.disconnect();

  const { troubles } = await doctor(project, {
    HANDBRAIN_NATS_URL: nats.url,
    HANDBRAIN_REDIS_URL: `redis://127.0.0.1:${port}`,
    HANDBRAIN_REDIS_REPLICAS: '1',
    HANDBRAIN_TLS_CERT: (await makeCertificates(join(project.dir, 'tls'))).server.cert,
  });
  expect(troubles).toEqual(
    like(
      new RegExp(`^fault format: The data has format ${FORMAT + 1}`),
      /^fault fsync: .* fails to write its append-only file/,
      /^fault eviction: .* of its maxmemory of 0.5 MiB/,
      /^fault replicas: .* 0 replicas online, and HANDBRAIN_REDIS_REPLICAS is 1/,
      /^fault credentials: NATS .* lets anyone in/,
      /^fault credentials: Redis .* lets anyone in/,
      /^warning credentials: The certificate in HANDBRAIN_TLS_CERT expires/,
    ),
  );
});

test('it tells refused logins from servers that hang, and a wrong setting hides no other finding', async () => {
  const [nats, frozen, redis] = await Promise.all([
    natsWith((operator) => `authorization ${JSON.stringify(operator)}`),
    natsWith(natsConfig, 'frozen'),
    redisWith(),
  ]);
  process.kill(frozen.pid, 'SIGSTOP');
  const wrong = randomBytes(24).toString('hex');
  const { troubles } = await doctor(project, {
    HANDBRAIN_URL: `http://127.0.0.1:${frozen.port}`,
    HANDBRAIN_NATS_URL: `nats://handbrain:${wrong}@127.0.0.1:${nats.port},nats://127.0.0.1:${frozen.port}`,
    HANDBRAIN_REDIS_URL: `redis://:${wrong}@127.0.0.1:${redis.server.port}`,
    HANDBRAIN_ARTIFACTS: 'ftp://nowhere',
  });
  expect(troubles).toEqual(
    like(
      /^fault connections: The gateway .* no answer within 3 s/,
      /^fault connections: NATS .* cannot be reached/,
      /^fault disk: HANDBRAIN_ARTIFACTS: must be a folder/,
      /^fault credentials: NATS .* refuses the login/,
      /^fault credentials: Redis .* refuses the login/,
    ),
  );
});

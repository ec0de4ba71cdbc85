import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { range } from '#contracts';
import { findServers, startRedis } from '#servers';
import { Api } from '../support/api.js';
import { expectToAgree, expectToFinish, underLoad } from '../support/backup-load.js';
import { backupOf, contentsOf, fails, fixtureText, launch, slowBackup, succeeds } from '../support/backups.js';
import { longTest } from '../support/long.js';
import { Backing, Mesh } from '../support/mesh.js';
import { CHECKOUT, Project, until, type Up } from '../support/up.js';
import { Webhooks } from '../support/webhooks.js';

// The source is a folder of `handbrain up`, and the target is a Redis and a folder of artifacts of the user's own.

const mesh = new Mesh({ HANDBRAIN_LEASE: '2s', HANDBRAIN_ARTIFACTS: 'restored' });
const webhooks = new Webhooks();
let project: Project;
let up: Up;
let api: Api;
let source: Redis;
let target: Redis;
let outside: { HANDBRAIN_REDIS_URL: string; HANDBRAIN_ARTIFACTS: string };

beforeAll(async () => {
  [project, mesh.project] = await Promise.all([Project.create(), Project.create(), webhooks.start()]);
  const env = { HANDBRAIN_LEASE: '15s', HANDBRAIN_RETENTION: '100ms', HANDBRAIN_PUSH_ALLOW: '127.0.0.1' };
  up = await project.up([join(CHECKOUT, 'test/fixtures/mesh/backup.mjs')], { ...env, HANDBRAIN_ARTIFACTS: undefined });
  api = new Api(up.url, up.token);
  const identity = await readFile(join(project.dir, '.handbrain/identity.json'), 'utf8');
  source = new Redis({ host: '127.0.0.1', ...(JSON.parse(identity) as { redis: object }).redis });
  const options = { program: (await findServers()).redis, dir: join(mesh.project.dir, 'redis') };
  mesh.redis = await Backing.start(startRedis, options);
  target = new Redis(mesh.redis.server.url);
  outside = { HANDBRAIN_REDIS_URL: mesh.redis.server.url, HANDBRAIN_ARTIFACTS: join(mesh.project.dir, 'restored') };
});
beforeEach(() => Promise.all([target.flushall(), rm(outside.HANDBRAIN_ARTIFACTS, { recursive: true, force: true })]));
afterAll(async () => {
  for (const redis of [source, target]) redis.disconnect();
  webhooks.close();
  await Promise.all([project.remove(), mesh.remove()]);
});

const restore = (file: string, env = {}) => launch(project, ['restore', file], { ...outside, ...env });
const filesIn = async (folder: string) => (await readdir(folder, { recursive: true })).sort();

/** A kind of key that nothing knows, and too large for a pipe. */
const ballastIn = (tag: string) =>
  source.hset(
    `handbrain:{${tag}}:ballast`,
    range(1, 1500).flatMap((nth) => [nth, randomBytes(750).toString('base64')]),
  );
const dropBallast = async () => source.del(await source.keys('*:ballast'));
const isCopying = async (tag: string) => (await source.exists(`handbrain:{${tag}}:journal`)) === 1;
const markers = async () => [...(await source.keys('*:journal')), ...(await source.keys('*:backup'))];

/** Those that are kept, once nothing changes them any more. */
function atRest(redis: Redis, pattern: string) {
  const read = async () => {
    const all = Object.entries(await contentsOf(redis, pattern));
    return Object.fromEntries(
      all.filter(([key]) => !/:(lease|journal|backup|index:memory|workers|reports)$|:codes?:/.test(key)),
    );
  };
  return until('Redis is at rest', async () => {
    const [first, second] = [await read(), await delay(250).then(read)];
    return isDeepStrictEqual(first, second) && !Object.keys(first).some((key) => key.endsWith('pushes-due')) && first;
  });
}

test('what changes while it is copied is as at one instant, and no artifact leaves meanwhile', async () => {
  const { client } = up;
  const note = (input: string) => api.run({ team: 'desk', agent: 'noter', session_id: 'notes', input });
  await client.putTeam({ team: { name: 'desk' } });
  await client.putPolicy({ policy: { teams: [{ name: 'desk', deny: ['tool:a'] }] } });
  await client.memory.add('desk', { text: 'First' });
  await client.putQuotas({ quotas: [{ user: '*', active_tasks: 1000 }] });
  const [early, late, revoked] = [await note('Early'), await note('Late'), await client.createToken({ user: 'ann' })];
  await Promise.all([client.signInLink(), ballastIn('0'), ballastIn('tokens')]);
  const remove = async ({ task_id }: typeof early) => {
    await client.accept(task_id);
    await until('it is removed', async () => (await api.send('GET', `/v1/tasks/${task_id}`)).status === 404);
  };

  const backup = await slowBackup(project);
  await backup.read(100_000);
  const [added] = await Promise.all([api.run({ agent: 'shouter', input: 'hooked' }), note('Added'), remove(early)]);
  const hook = webhooks.add();
  const push = { body: { url: hook.url }, headers: { 'a2a-version': '1.0' } };
  const configs = `/a2a/shouter/tasks/${added.task_id}/pushNotificationConfigs`;
  expect(await api.send('POST', configs, push)).toMatchObject({ body: { url: hook.url } });
  await hook.hears('COMPLETED');
  const partitions = await atRest(source, 'handbrain:{[0-9]*');
  expect(await isCopying('0')).toBe(true);

  while (!(await isCopying('tokens'))) await backup.read(1);
  await backup.read(200_000);
  await Promise.all([remove(late), client.revokeToken(revoked.token_id), client.createToken({ user: 'bob' })]);
  await client.putPolicy({ policy: { teams: [{ name: 'desk', deny: ['tool:b'] }] } });
  expect(await client.memory.search('desk', { q: 'late' })).toMatchObject({ items: [{ text: 'Late' }] });
  // Nothing tells that the sweeper has passed them over, but it would have come by now.
  await delay(3500);
  const REST = 'handbrain:{[tdml][oie]*';
  const rest = await atRest(source, REST);
  const file = await backup.finish();
  await succeeds(backup.command);
  expect(await markers()).toEqual([]);

  await succeeds(restore(file));
  const scoreless = (contents: object) =>
    JSON.parse(
      JSON.stringify(contents, (key, value: object) =>
        key.endsWith('index:artifacts') ? Object.keys(value).sort() : value,
      ),
    ) as object;
  expect(scoreless(await atRest(target, 'handbrain:{[0-9]*'))).toEqual(scoreless(partitions));
  expect(await atRest(target, REST)).toEqual(rest);
  for (const passing of ['*:lease', '*:workers', '*:code:*'])
    expect([(await source.keys(passing)).length > 0, await target.keys(passing)]).toEqual([true, []]);
  expect(await target.ttl(String((await target.keys('*:receipt:*'))[0]))).toBeGreaterThan(600_000);
  const hasLate = async (folder: string) => (await filesIn(folder)).some((name) => name.includes(`${late.task_id}/`));
  expect(await hasLate(outside.HANDBRAIN_ARTIFACTS)).toBe(true);
  const swept = async () => !(await hasLate(join(project.dir, '.handbrain/artifacts')).catch(() => true));
  await until('the source has swept them', swept);
  await dropBallast();
});

longTest('a backup keeps only keys that expire, shuts out a second, and fails if it has lost them', async () => {
  await ballastIn('0');
  const backup = await slowBackup(project);
  await backup.read(100_000);
  const left = await markers();
  expect(left).toContain('handbrain:{0}:journal');
  for (const key of left) expect(await source.ttl(key)).toBeGreaterThan(0);
  expect(await fails(launch(project, ['backup', 'second.gz']))).toMatch('Another backup is running');
  expect((await readdir(project.dir)).filter((name) => /second|part/.test(name))).toEqual([]);
  await source.del(left);
  await api.run({ agent: 'shouter', input: 'Nobody notes this' });
  expect(await markers()).toEqual([]);
  const file = await backup.finish();
  expect(await fails(backup.command)).toMatch('stood still for 30 seconds');
  expect(await fails(restore(file))).toMatch('The backup is cut short');
  expect([await target.dbsize(), existsSync(outside.HANDBRAIN_ARTIFACTS)]).toEqual([0, false]);
  await dropBallast();
});

longTest('a restore needs an empty target, is not served if it breaks off, and can then be run again', async () => {
  const text = await fixtureText();
  const broken = await backupOf(
    project,
    `${text}["SET","handbrain:{0}:left","1"]\n["SADD","handbrain:{0}:left","1"]\n`,
  );
  const file = await backupOf(project, text);
  await target.set('another:key', 'stays');
  expect(await fails(restore(broken))).toMatch('WRONGTYPE');
  const state = launch(project, ['serve', 'state'], { ...outside, HANDBRAIN_NATS_URL: up.nats_url });
  expect(await fails(state)).toMatch('A restore into this Redis has not finished');

  await succeeds(launch(project, ['restore', '-'], outside, ['sh', '-c', `"$@" < ${file}`, 'sh', ...project.command]));
  expect(await target.mget('handbrain:{0}:left', 'another:key')).toEqual([null, 'stays']);

  const contents = await contentsOf(target, 'handbrain:{[0-9]*');
  expect(await fails(restore(broken))).toMatch('Redis already holds a mesh');
  expect(await contentsOf(target, 'handbrain:{[0-9]*')).toEqual(contents);
});

longTest('it says what is wrong with a folder, a setting or a server', async () => {
  const file = await backupOf(project, await fixtureText());
  expect(await fails(launch(project, ['restore', file]))).toMatch('.handbrain is not empty');
  expect(await fails(launch(project, ['backup', 'x.gz', '--data', 'none']))).toMatch('No mesh found in none');
  expect(await fails(launch(project, ['backup', 'none/x.gz']))).toMatch('Cannot write none/x.gz: ENOENT');
  expect(await fails(launch(project, ['backup', 'x.gz'], outside))).toMatch('There is no mesh in this Redis');
  const elsewhere = join(project.dir, 'taken', 'a'.repeat(32), 'uploads');
  await mkdir(elsewhere, { recursive: true });
  await writeFile(join(elsewhere, 'b'.repeat(64)), '');
  expect(await fails(restore(file, { HANDBRAIN_ARTIFACTS: 'taken' }))).toMatch('taken already holds artifacts');
  await target.config('SET', 'maxmemory-policy', 'allkeys-lru');
  expect(await fails(restore(file))).toMatch('Redis may evict facts');
  await target.config('SET', 'maxmemory-policy', 'noeviction');
  await succeeds(restore(file));
  const astray = launch(project, ['backup', 'x.gz'], { ...outside, HANDBRAIN_ARTIFACTS: 'astray' });
  expect(await fails(astray)).toMatch(/The mesh has artifacts, but .*astray has none/);
  const denied = await fails(restore(file, { HANDBRAIN_REDIS_URL: outside.HANDBRAIN_REDIS_URL.replace('@', 'x@') }));
  expect([denied.includes('Cannot reach Redis: WRONGPASS'), denied.includes(mesh.redis.server.password)]).toEqual([
    true,
    false,
  ]);
});

test('taken under load, it is restored into empty servers, where every acknowledged task finishes', async () => {
  const acknowledged = await underLoad(api, () => succeeds(launch(project, ['backup', 'load.gz'])));
  expect((await stat(join(project.dir, 'load.gz'))).mode & 0o777).toBe(0o600);
  await succeeds(restore('load.gz'));
  await expectToAgree(target);
  await mesh.startOn({ nats: await mesh.startNats(), redis: outside.HANDBRAIN_REDIS_URL });
  await expectToFinish(mesh, acknowledged);
});

longTest('a folder is backed up while `up` is stopped, also to stdout', async () => {
  const { task_id } = await api.run({ agent: 'shouter', input: 'last' });
  source.disconnect();
  process.kill(up.process.pid);
  await up.process.exited;
  const command = ['sh', '-c', '"$@" | gunzip', 'sh', ...project.command];
  const { stdout, stderr } = await succeeds(launch(project, ['backup', '-', '--json'], {}, command));
  expect([stdout.includes(`:tree:${task_id}`), stdout.includes('\n["END",'), stdout.includes(up.token)]).toEqual([
    true,
    true,
    false,
  ]);
  expect(JSON.parse(stderr)).toMatchObject({ artifacts: join(project.dir, '.handbrain/artifacts') });
  expect(await project.processes()).toEqual([]);
});

import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { Cluster, Redis } from 'ioredis';
import { range } from '#contracts';
import { expectToAgree, expectToFinish, underLoad } from '../support/backup-load.js';
import { backupOf, contentsOf, fails, fixtureText, launch, slowBackup, succeeds } from '../support/backups.js';
import { ask, RedisCluster, RedisSentinel } from '../support/clusters.js';
import { longTest } from '../support/long.js';
import { Mesh, type Backing } from '../support/mesh.js';
import { Seaweed, WEED } from '../support/seaweed.js';
import { Project, until } from '../support/up.js';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

async function newProject(): Promise<Project> {
  const project = await Project.create();
  cleanups.push(() => project.remove());
  return project;
}

async function sentinelIn({ dir }: Project) {
  // Only a test fails it over, however starved it is.
  const set = await RedisSentinel.start(dir, 20_000);
  return { set, env: { HANDBRAIN_REDIS_URL: set.url, HANDBRAIN_REDIS_SENTINEL_PASSWORD: set.password } };
}

function connected<T extends Redis | Cluster>(client: T): T {
  cleanups.push(() => client.disconnect());
  return client;
}

async function clientOf({ nodes }: RedisCluster): Promise<Cluster> {
  const { port, password } = (nodes[0] as Backing).server;
  const client = connected(new Cluster([{ host: '127.0.0.1', port }], { redisOptions: { password } }));
  await client.ping();
  return client;
}

/** The fixture, and enough besides to fill a pipe. */
async function largeBackup(project: Project): Promise<string> {
  const lines = range(1, 1500).map(
    (nth) => `["SET","handbrain:{${nth % 2}}:ballast:${nth}","${randomBytes(750).toString('base64')}"]\n`,
  );
  return backupOf(project, (await fixtureText()) + lines.join(''));
}

longTest(
  'under load, from Redis Cluster and a folder into Sentinel and, with SeaweedFS, a bucket',
  async () => {
    const [first, second] = [await newProject(), await newProject()];
    const cluster = await RedisCluster.start(first.dir);
    const source = Object.assign(new Mesh({ HANDBRAIN_RETENTION: '100ms' }), { project: first });
    await source.startOn({ nats: await source.startNats(), redis: cluster.url }, 'backup');
    const file = join(second.dir, 'load.gz');
    const acknowledged = await underLoad(source.api, () =>
      succeeds(launch(first, ['backup', file], { HANDBRAIN_REDIS_URL: cluster.url })),
    );
    await first.killAll();

    const seaweed = WEED ? await Seaweed.start(second, 'mesh') : undefined;
    cleanups.push(() => seaweed?.stop());
    const artifacts = { ...seaweed?.env, HANDBRAIN_ARTIFACTS: seaweed ? 's3://mesh/restored' : 'restored' };
    const { set, env } = await sentinelIn(second);
    const settings = { ...env, ...artifacts, HANDBRAIN_REDIS_REPLICAS: '1' };
    const restored = await succeeds(launch(second, ['restore', file, '--json'], settings));
    await expectToAgree(connected(new Redis((await set.primary()).server.url)));
    const again = await succeeds(launch(second, ['backup', 'again.gz', '--json'], settings));
    const [written, read] = [restored, again].map(({ stdout }) => (JSON.parse(stdout) as { chunks: number }).chunks);
    expect([Number(written) > 0, read]).toEqual([true, written]);

    const target = Object.assign(new Mesh({ ...env, ...artifacts, HANDBRAIN_LEASE: '4s' }), { project: second });
    await target.startOn({ nats: await target.startNats(), redis: set.url });
    await expectToFinish(target, acknowledged);
  },
  400_000,
);

longTest(
  "Sentinel's failover fails a backup, and a later one is whole",
  async () => {
    const project = await newProject();
    const { set, env } = await sentinelIn(project);
    await succeeds(launch(project, ['restore', await largeBackup(project)], { ...env, HANDBRAIN_REDIS_REPLICAS: '2' }));
    const [backup, old] = [await slowBackup(project, env), await set.primary()];
    await backup.read(100_000);
    const sentinel = set.sentinels[0] as Backing;
    await until('a failover starts', () =>
      ask(sentinel, 'SENTINEL', 'FAILOVER', 'handbrain').catch(() => false as const),
    );
    await until('the old primary is a replica', async () =>
      (await ask(old, 'INFO').catch(() => '')).includes('role:slave'),
    );
    const file = await backup.finish();
    expect(await fails(backup.command)).toMatch('failed over');
    expect(await fails(launch(project, ['restore', file, '--data', 'new']))).toMatch('cut short');
    await until('a backup succeeds', async () => (await launch(project, ['backup', 'next.gz'], env).exited) === 0);
    await succeeds(launch(project, ['restore', 'next.gz', '--data', 'new']));
  },
  240_000,
);

longTest(
  'Redis Cluster takes a restore whole, and its failover fails a backup',
  async () => {
    const project = await newProject();
    const cluster = await RedisCluster.start(project.dir, 1);
    const env = { HANDBRAIN_REDIS_URL: cluster.url };
    await succeeds(launch(project, ['restore', await largeBackup(project)], { ...env, HANDBRAIN_REDIS_REPLICAS: '1' }));
    const client = await clientOf(cluster);
    await expectToAgree(client);
    expect(Object.keys(await contentsOf(client, '*:ballast:*'))).toHaveLength(1500);

    const backup = await slowBackup(project, env);
    await backup.read(100_000);
    const replica = cluster.nodes[3] as Backing;
    await ask(replica, 'CLUSTER', 'FAILOVER');
    await until('the replica is a primary', async () => (await ask(replica, 'INFO')).includes('role:master'));
    await backup.finish();
    expect(await fails(backup.command)).toMatch('failed over');
  },
  240_000,
);

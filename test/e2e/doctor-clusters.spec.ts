import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { afterEach, beforeEach, expect } from '@jest/globals';
import getPort from 'get-port';
import { serversIn } from '#channels';
import { streams } from '#contracts';
import { urlFor } from '#contracts/nats';
import { findServers, startNats, startRedis } from '#servers';
import { makeCertificates } from '../support/certificates.js';
import { ask, NatsCluster, RedisCluster, RedisSentinel } from '../support/clusters.js';
import { doctor, like } from '../support/doctor.js';
import { longTest } from '../support/long.js';
import type { Backing } from '../support/mesh.js';
import { Project, until } from '../support/up.js';

let project: Project;
beforeEach(async () => void (project = await Project.create()));
afterEach(() => project.remove());

const troublesWith = async (env: Record<string, string>) => (await doctor(project, env)).troubles;

async function inJetStream<T>(url: string, use: (manager: Awaited<ReturnType<typeof jetstreamManager>>) => Promise<T>) {
  const nats = await connect(serversIn(url, 'url'));
  return use(await jetstreamManager(nats, { checkAPI: false })).finally(() => nats.close());
}

longTest('Sentinel: it follows the sentinels to every node, and misses a replica and the quorum', async () => {
  const set = await RedisSentinel.start(project.dir);
  const env = { HANDBRAIN_REDIS_URL: set.url, HANDBRAIN_REDIS_REPLICAS: '1' };
  const whole = { ...env, HANDBRAIN_REDIS_SENTINEL_PASSWORD: set.password };
  const { troubles, sound } = await doctor(project, whole);
  expect(troubles).toEqual([]);
  expect(sound.filter((line) => line.includes('syncs each write'))).toHaveLength(3);
  expect(await troublesWith(env)).toContainEqual(expect.stringMatching(/^fault credentials: The sentinel .* refuses/));
  expect(await troublesWith({ ...whole, HANDBRAIN_REDIS_URL: `${set.url}-not` })).toContainEqual(
    expect.stringMatching(/knows no primary "handbrain-not"/),
  );
  const [first, ...others] = set.sentinels as [Backing, Backing, Backing];
  const replica = set.nodes[2] as Backing;
  expect(await troublesWith({ HANDBRAIN_REDIS_URL: replica.server.url })).toEqual(like(/is a replica/));
  expect(await troublesWith({ HANDBRAIN_REDIS_URL: first.server.url })).toEqual(like(/is a sentinel/));

  await replica.stop();
  expect(await troublesWith(whole)).toContainEqual(expect.stringMatching(/^warning .* 2 replicas, of which 1 cannot/));
  await Promise.all(others.map((sentinel) => sentinel.stop()));
  await until('they are missed', () => ask(first, 'SENTINEL', 'CKQUORUM', 'handbrain').then(() => false, Boolean));
  expect(await troublesWith(whole)).toEqual(
    like(/^warning connections/, /^warning connections/, /^fault replicas: .* could not fail over: NOQUORUM/),
  );
});

longTest('Cluster: it finds every node from one, a slot that is moving, and slots that nobody serves', async () => {
  const { nodes, url } = await RedisCluster.start(project.dir);
  const [first, second, third] = nodes as [Backing, Backing, Backing];
  const env = { HANDBRAIN_REDIS_URL: url.replace(/,.*/, '') };
  expect(await troublesWith(env)).toEqual([]);
  expect(await troublesWith({ HANDBRAIN_REDIS_URL: first.server.url })).toEqual(like(/is a cluster/));

  await ask(third, 'CLUSTER', 'SETSLOT', 7, 'IMPORTING', await ask(first, 'CLUSTER', 'MYID'));
  await ask(second, 'CONFIG', 'SET', 'no-appendfsync-on-rewrite', 'yes');
  expect(await troublesWith(env)).toEqual(like(/^fault fsync: .* during a rewrite/, /^warning .* moving slots \(7\)/));
  await third.stop();
  await until('it is down', async () => (await ask(first, 'CLUSTER', 'INFO')).includes('cluster_state:fail'));
  expect(await troublesWith(env)).toContainEqual(expect.stringMatching(/^fault replicas: The Redis cluster is down/));
});

longTest('a NATS cluster: it finds a stream with one replica, and a replica that is away', async () => {
  const cluster = await NatsCluster.start(project.dir);
  const add = (name: string, num_replicas: number) =>
    until(`${name} exists`, () =>
      inJetStream(cluster.url, (manager) => manager.streams.add({ name, num_replicas })).catch(() => false),
    );
  await Promise.all([add(streams.inbox.name, 3), add(streams.work.name, 1)]);
  await cluster.leaderOf(streams.inbox.name, { whole: true });
  expect(await troublesWith({ HANDBRAIN_NATS_URL: cluster.url })).toEqual(like(/HANDBRAIN_WORK is on only 1/));

  await inJetStream(cluster.url, (manager) => manager.streams.update(streams.work.name, { num_replicas: 3 }));
  const leader = await cluster.leaderOf(streams.work.name, { whole: true });
  const env = { HANDBRAIN_NATS_URL: urlFor('runtime', cluster.url) };
  expect(await troublesWith(env)).toEqual([]);
  await cluster.nodes.find((node) => node !== leader)?.stop();
  const isMissed = (line: string) =>
    /^warning replicas: .* has its replica on nats-\d (offline|out of step)/.test(line);
  await until('it is missed', async () => (await troublesWith(env)).some(isMissed));
});

longTest(
  'it reads certificates from the servers, and says what a forbidden CONFIG and a shared login hide',
  async () => {
    const [programs, { ca, server }] = [await findServers(), await makeCertificates(join(project.dir, 'tls'))];
    const [port, password] = [await getPort({ host: '127.0.0.1' }), randomBytes(24).toString('hex')];
    const tls = `tls-port ${port}\ntls-cert-file ${server.cert}\ntls-key-file ${server.key}\ntls-auth-clients no\n`;
    const extra = `${tls}user hosted on >${password} ~* +@all -config\n`;
    await startRedis({ program: programs.redis, dir: join(project.dir, 'redis'), extra });
    const nats = await startNats({
      program: programs.nats,
      dir: join(project.dir, 'nats'),
      access: (user) => `allow_non_tls: true\ntls ${JSON.stringify({ cert_file: server.cert, key_file: server.key })}
accounts ${JSON.stringify({ mesh: { users: [user], jetstream: { max_file: 1100 } } })}`,
    });
    const filler = await connect({ ...serversIn(nats.url, 'url'), tls: { caFile: ca } });
    await (await jetstreamManager(filler)).streams.add({ name: 'filler' });
    await filler.request('filler', Buffer.alloc(900)).finally(() => filler.close());

    const urls = { HANDBRAIN_NATS_URL: nats.url, HANDBRAIN_REDIS_URL: `rediss://hosted:${password}@localhost:${port}` };
    const { troubles, unchecked } = await doctor(project, { ...urls, HANDBRAIN_NATS_CA: ca, HANDBRAIN_REDIS_CA: ca });
    expect(troubles).toEqual(
      like(
        /^warning disk: JetStream stores .* of its account's/,
        /^warning credentials: NATS .* nothing is confined/,
        /^warning credentials: The certificate of NATS .* expires/,
        /^warning credentials: The certificate of Redis .* expires/,
        /in HANDBRAIN_NATS_CA expires/,
        /in HANDBRAIN_REDIS_CA expires/,
      ),
    );
    expect(unchecked).toContainEqual(expect.stringMatching(/^unchecked fsync: .* forbids CONFIG/));
    expect(await troublesWith(urls)).toEqual(
      like(/^fault connections: .* with TLS/, /^fault connections: .*certificate/),
    );
  },
);

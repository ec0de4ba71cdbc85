import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openChannels } from 'handbrain/channels';
import { MESSAGE_FORMAT, range, streams, subjects, type Problem } from '#contracts';
import { createClient } from '#sdk';
import { ask, NatsCluster, RedisCluster, RedisSentinel } from '../support/clusters.js';
import { journeysOn, PARTITIONS } from '../support/journeys.js';
import { Mesh, type Backing } from '../support/mesh.js';
import { Project, until } from '../support/up.js';

const SETTINGS = { HANDBRAIN_LEASE: '6s', HANDBRAIN_PARTITIONS: String(PARTITIONS), HANDBRAIN_REDIS_REPLICAS: '1' };

/** The server dies among commits, with a task under way in each partition. */
async function expectNoLossOf(mesh: Mesh, victim: () => Promise<Backing>): Promise<Backing> {
  const { api } = mesh;
  const { setOut, goOn, expectArrival } = journeysOn(mesh);
  const journeys = await setOut();
  const server = await victim();
  const burst = range(1, 20).map((input) => api.submit({ capability: 'relay', input: { agent: 'echo', input } }));
  await Promise.race(burst);
  await server.stop('SIGKILL');
  await goOn(journeys);
  await expectArrival(journeys);
  for (const [i, task] of (await Promise.all(burst)).entries()) {
    const done = await api.settled(task);
    expect([done.output?.result, done.output?.version, done.children.length]).toEqual([i + 1, 1, 1]);
  }
  return server;
}

async function whileFrozen<T>(nodes: Backing[], action: () => Promise<T>): Promise<T> {
  for (const { server } of nodes) process.kill(server.pid, 'SIGSTOP');
  return action().finally(() => nodes.forEach(({ server }) => process.kill(server.pid, 'SIGCONT')));
}

const sentinelSettings: Record<string, string> = { ...SETTINGS };
const [onSentinel, onCluster] = [new Mesh(sentinelSettings), new Mesh(SETTINGS)];
let nats: NatsCluster;
let sentinel: RedisSentinel;
let cluster: RedisCluster;

beforeAll(async () => {
  const startOnSentinel = async () => {
    const { dir } = (onSentinel.project = await Project.create());
    [nats, sentinel] = await Promise.all([NatsCluster.start(dir), RedisSentinel.start(dir)]);
    sentinelSettings.HANDBRAIN_REDIS_SENTINEL_PASSWORD = sentinel.password;
    await onSentinel.startOn({ nats: nats.url, redis: sentinel.url });
    const agents = ['echo', 'relay', 'journey', 'gated', 'asker', 'sleeper', 'fails'];
    const { token } = await createClient(onSentinel.api).createToken({ user: 'fleet', role: 'worker', agents });
    await onSentinel.worker(['basic'], { token });
  };
  const startOnCluster = async () => {
    const { dir } = (onCluster.project = await Project.create());
    const started = await Promise.all([onCluster.startNats(), RedisCluster.start(dir, 1)]);
    cluster = started[1];
    await onCluster.startOn({ nats: started[0], redis: cluster.url }, 'basic');
  };
  await Promise.all([startOnSentinel(), startOnCluster()]);
});
afterAll(() => Promise.all([onSentinel.remove(), onCluster.remove()]));

describe('a NATS cluster', () => {
  const replicas = () =>
    onSentinel.inNats(async ({ streams: all }) =>
      Object.fromEntries((await all.list().next()).map(({ config }) => [config.name, config.num_replicas])),
    );

  test('keeps every stream three times, and those of a class as often as it is told', async () => {
    const names = [...Object.values(streams).map(({ name }) => name), `STATE_${streams.inbox.name}`];
    expect(await replicas()).toEqual(Object.fromEntries(names.map((name) => [name, 3])));
    for (const asked of [1, 3, undefined]) {
      await (await openChannels({ servers: nats.url, name: 'orders', replicas: asked })).close();
      // A stream is not listed while it changes its leader.
      const counts = await until('both streams are listed', async () => {
        const { CHANNELS_orders, STATE_CHANNELS_orders } = await replicas();
        return CHANNELS_orders && STATE_CHANNELS_orders && [CHANNELS_orders, STATE_CHANNELS_orders];
      });
      expect(counts).toEqual([asked ?? 3, asked ?? 3]);
    }
  });

  test("loses nothing with the work queue's leader", async () => {
    const leader = await expectNoLossOf(onSentinel, () => nats.leaderOf(streams.work.name, { whole: true }));
    await leader.start();
  });

  test('is what a runtime needs if it is told to keep replicas', async () => {
    const runtime = onCluster.launch(['serve', 'runtime'], { HANDBRAIN_NATS_REPLICAS: '3' });
    expect(await runtime.exited).toBe(1);
    expect(runtime.stderr).toMatch(/cannot keep the streams with 3 replicas.*non-clustered/);
  });
});

describe('Redis with Sentinel', () => {
  test('acknowledges no task and no token that no replica has', async () => {
    const { api } = onSentinel;
    const primary = await sentinel.primary();
    const spec = { capability: 'echo', session_id: 'unreplicated' };
    const replies = await whileFrozen(
      sentinel.nodes.filter((node) => node !== primary),
      () =>
        Promise.all([
          api.send<Problem>('POST', '/v1/tasks', { body: spec, headers: { 'idempotency-key': 'once' } }),
          api.send<Problem>('POST', '/v1/tokens', { body: { user: 'alice' } }),
        ]),
    );
    expect(replies.map(({ status }) => status)).toEqual([503, 503]);
    expect(replies[1].body.detail).toMatch(/Only 0 of \d replicas/);
    expect((await api.settled(await api.submit(spec, 'once'))).state).toBe('completed');
    expect(await api.list({ session_id: spec.session_id })).toHaveLength(1);
  });

  test('confirms a repeated commit, which writes nothing, only once a replica has it', async () => {
    const primary = await sentinel.primary();
    // Its own partition, which no runtime has, and whose first commit another state service has stored.
    const commit = { partition: PARTITIONS, epoch: 1, number: 1, writes: '', more: false };
    const repeat = () =>
      onSentinel.inNats(async (_, connection) => {
        const json = JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data: [commit] });
        return (await connection.request(subjects.state('commit'), json, { timeout: 60_000 })).json();
      });
    await onSentinel.runtime.stop();
    const refused = await whileFrozen(
      sentinel.nodes.filter((node) => node !== primary),
      () => ask(primary, 'HSET', `handbrain:{${PARTITIONS}}:lease`, 'epoch', 1, 'number', 1).then(repeat),
    );
    expect(refused).toMatchObject({ err: { code: 'unavailable' } });
    await onSentinel.runtime.start();
    expect(await repeat()).toMatchObject({ response: [true] });
  });

  test('lets no replica that catches up stand in for one that may just have been promoted', async () => {
    const { api } = onSentinel;
    await sentinel.replicated();
    const primary = await sentinel.primary();
    const [late, leaving] = sentinel.nodes.filter((node) => node !== primary) as [Backing, Backing];
    const write = () =>
      until('a write counts', async () => {
        return (await api.send('POST', '/v1/tokens', { body: { user: 'alice' } })).status === 201;
      });
    await write();
    const waited = await whileFrozen([late], async () => {
      await write();
      const since = performance.now();
      await whileFrozen([leaving], () => {
        process.kill(late.server.pid, 'SIGCONT');
        return write();
      });
      return performance.now() - since;
    });
    expect(waited).toBeGreaterThan(5000);
  });

  test('acknowledges nothing that is lost in a failover whose old primary still serves', async () => {
    const { api } = onSentinel;
    await sentinel.replicated();
    const [old, acknowledged] = [await sentinel.primary(), [await api.submit({ capability: 'echo' })]];
    const failOver = () => ask(sentinel.sentinels[0] as Backing, 'SENTINEL', 'FAILOVER', 'handbrain');
    await until('a failover begins', () => failOver().catch(() => false as const));
    await until('the old primary is a replica', async () => {
      acknowledged.push(await api.submit({ capability: 'echo' }));
      return (await ask<string[]>(old, 'ROLE').catch(() => []))[0] === 'slave';
    });
    for (const task of acknowledged) expect((await api.settled(task)).state).toBe('completed');
    await sentinel.replicated();
  });

  test('loses nothing in a failover', async () => {
    const dead = await expectNoLossOf(onSentinel, () => sentinel.primary());
    expect(await sentinel.primary()).not.toBe(dead);
  });
});

describe('Redis Cluster', () => {
  test('spreads the partitions, and serves what spans them', async () => {
    const { api } = onCluster;
    const client = createClient(api);
    await client.putTeam({ team: { name: 'desk', leader: 'relay' } });
    await client.putPolicy({ policy: {} });
    const rate = { limit: 1000, per: '1m' };
    await client.putQuotas({ quotas: [{ user: '*', active_tasks: 100, rate }] });
    await api.call('PUT', '/v1/rates', { rates: [{ user: '*', ...rate }] });
    const alice = createClient({ url: api.url, ...(await client.createToken({ user: 'alice' })) });
    const spec = { team: 'desk', input: { agent: 'echo', input: 'x'.repeat(100_000) } };
    const tasks = await Promise.all(range(1, 16).map(() => alice.submit(spec, { wait: '60s' })));
    expect(tasks.map(({ state }) => state)).toEqual(tasks.map(() => 'completed'));
    expect(await api.list({ owner: 'alice', state: 'completed' })).toHaveLength(16);
    expect((await alice.inbox()).items).toHaveLength(16);
    const sizes = await Promise.all(cluster.nodes.slice(0, 3).map((node) => ask<number>(node, 'DBSIZE')));
    expect(Math.min(...sizes)).toBeGreaterThan(0);
  });

  test('is refused under the URL of one server', async () => {
    const state = onCluster.launch(['serve', 'state'], { HANDBRAIN_REDIS_URL: cluster.nodes[0]?.server.url });
    expect(await state.exited).toBe(1);
    expect(state.stderr).toContain('must start with redis+cluster://');
  });

  test('loses nothing in a failover, and goes on once the new primary has a replica', async () => {
    const [primary, , , replica] = cluster.nodes as [Backing, Backing, Backing, Backing];
    const rejoin = async () => {
      await until('the replica is promoted', async () => (await ask<string[]>(replica, 'ROLE'))[0] === 'master');
      await primary.start();
    };
    await Promise.all([expectNoLossOf(onCluster, () => Promise.resolve(primary)), rejoin()]);
    expect((await ask<string[]>(primary, 'ROLE'))[0]).toBe('slave');
  });
});

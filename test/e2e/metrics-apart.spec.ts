import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { GATEWAY, MESSAGE_FORMAT, range, streams, subjects, type Stats } from '#contracts';
import { Mesh, type Member } from '../support/mesh.js';
import { metricsUrl, Scrape } from '../support/prometheus.js';
import { until } from '../support/up.js';

const mesh = new Mesh({ HANDBRAIN_METRICS_PORT: '0' });
let worker: Member;
let second: Member;
/** The step of the history from which only the backlog of the second test is in it. */
let since: string;

const get = async ({ process }: Member, path: string) => fetch((await metricsUrl(process)) + path);
const scrape = async (...members: Member[]) =>
  new Scrape((await Promise.all(members.map(async (one) => (await get(one, '/metrics')).text()))).join('\n'));
const scrapeWhen = (what: string, members: Member[], holds: (one: Scrape) => boolean) =>
  until(what, () => scrape(...members).then((one) => holds(one) && one));
const stats = () => mesh.api.get<Stats>('/v1/stats?range=15m');
const submitMany = (count: number) => Promise.all(range(1, count).map(() => mesh.api.submit({ agent: 'quick' })));

beforeAll(async () => {
  await mesh.start();
  [worker, second] = await Promise.all([mesh.worker(['metrics']), mesh.serve('runtime')]);
  for (const runtime of [mesh.runtime, second])
    await scrapeWhen(
      'it has its half',
      [runtime],
      (one) =>
        one.series.filter(({ name, labels }) => name === 'handbrain_channel_backlog' && labels.class === 'inbox')
          .length === 4,
    );
});
afterAll(() => mesh.remove());

test('each process has its own series and probes, so the sums over all are those of the mesh', async () => {
  await Promise.all((await submitMany(30)).map((task) => mesh.api.settled(task)));
  const members = [mesh.gateway, mesh.registry, mesh.state, mesh.runtime, second, worker];
  for (const member of members) {
    expect((await scrape(member)).values('component')).toHaveLength(1);
    expect((await get(member, '/healthz')).status).toBe(200);
    await until('it is ready', async () => (await get(member, '/readyz')).ok);
  }
  const all = await scrape(...members);
  expect(all.values('component')).toEqual(['gateway', 'registry', 'runtime', 'state', 'worker']);
  const quick = { agent: 'quick' };
  expect(['tasks_ended_total', 'slots', 'workers'].map((name) => all.sum(name, quick))).toEqual([30, 16, 1]);
  for (const runtime of [mesh.runtime, second]) expect((await scrape(runtime)).sum('runs_total')).toBeLessThan(30);
  await until("the history has both runtimes' tasks", async () => (await stats()).total.tasks.completed === 30);
});

test('with no worker, the runnable backlog is what one could start', async () => {
  await worker.stop();
  await mesh.api.call('PUT', '/v1/teams/desk', { team: { leader: 'boss' } });
  await mesh.api.call('POST', '/v1/channels/suspend', { key: { session_id: 'held' } });
  const specs = ['line', 'line', 'line', 'held'].map((session_id) => ({ team: 'desk', session_id }));
  await Promise.all([submitMany(30), ...specs.map((spec) => mesh.api.submit(spec))]);
  const both = await scrapeWhen(
    'all wait',
    [mesh.runtime, second],
    (one) => one.sum('channel_backlog', { class: 'work' }) === 34 && one.sum('workers') === 0,
  );
  expect(['quick', 'boss', 'broken'].map((agent) => both.sum('runnable_turns', { agent }))).toEqual([30, 1, 0]);
  expect(['live', 'parked', 'suspended'].map((state) => both.sum('channels', { class: 'work', state }))).toEqual([
    0, 31, 1,
  ]);
  since = await until('the history has the backlog', async () => {
    const latest = (await stats()).points.at(-1);
    return latest?.backlog === 34 && latest.at;
  });
});

test("a partition's gauges move with it, and the inbox counts what came while it had no owner", async () => {
  await second.stop();
  const alone = await scrapeWhen('the first has all', [mesh.runtime], (one) => one.sum('runnable_turns') === 31);
  expect(alone.sum('runnable_turns', { team: 'desk' })).toBe(1);
  await second.start();
  await scrapeWhen('the first has let go', [mesh.runtime], (one) => one.sum('runnable_turns') !== 31);
  await scrapeWhen('nothing is doubled', [mesh.runtime, second], (one) => one.sum('runnable_turns') === 31);

  await Promise.all([mesh.runtime.stop(), second.stop()]);
  expect(await (await get(mesh.gateway, '/readyz')).text()).toBe('It is waiting for partitions\n');
  const inbox = { class: 'inbox' };
  const before = (await scrape(mesh.gateway)).sum('channel_sent_total', inbox) ?? 0;
  const submitting = submitMany(1);
  await scrapeWhen('it is in the inbox', [mesh.gateway], (one) => (one.sum('channel_sent_total', inbox) ?? 0) > before);
  // These are no commands. Each is tried five times, and holds up the rest.
  const subject = `${streams.inbox.prefix.replace('*', GATEWAY)}.0.${'0'.repeat(16)}`;
  await mesh.inNats((manager) => Promise.all(range(1, 30).map(() => manager.jetstream().publish(subject, 'junk'))));
  await Promise.all([mesh.runtime.start(), submitting]);
  const stuck = await scrapeWhen('some are given up, and the rest are stuck', [mesh.runtime], (one) => {
    const [dead = 0, backlog] = ['channel_dead_letters_total', 'channel_backlog'].map((name) => one.sum(name, inbox));
    return dead > 0 && backlog === 30 - dead && one.sum('channels', { ...inbox, state: 'suspended' }) === 1;
  });
  expect(stuck.sum('channel_oldest_age_seconds', inbox)).toBeGreaterThan(0);
  expect(stuck.sum('channel_redelivered_total', inbox)).toBeGreaterThanOrEqual(4);
  expect(stuck.sum('channel_consumed_total', inbox)).toBeGreaterThanOrEqual(1);
  const { points } = await until('all are in the history', () =>
    stats().then((one) => one.total.tasks.created === 65 && one),
  );
  expect(points.filter(({ at, backlog }) => at >= since && backlog > 35)).toEqual([]);
});

test('history that is sent twice counts once, and all of it expires', async () => {
  const data = {
    writer: 'test',
    number: 1,
    steps: [{ tenant: 'default', at: Date.now(), sums: { cost: 0.25 }, backlogs: {} }],
  };
  const request = JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data });
  for (let nth = 0; nth < 2; nth++)
    await mesh.inNats((_manager, nats) => nats.request(subjects.state('recordStats'), request, { timeout: 30_000 }));
  expect((await stats()).total.cost).toBe(0.25);
  const ttls = await mesh.inRedis(async (redis) =>
    Promise.all((await redis.keys('*{stats}*')).map((key) => redis.ttl(key))),
  );
  expect([Math.min(...ttls) > 0, Math.round(Math.max(...ttls) / 86_400)]).toEqual([true, 7]);
});

test('a process says why it is not ready, or cannot have its port', async () => {
  const { port } = new URL(await metricsUrl(mesh.state.process));
  const late = mesh.launch(['serve', 'registry'], { HANDBRAIN_METRICS_PORT: port });
  expect([await late.exited, late.stderr]).toEqual([
    1,
    expect.stringContaining(`HANDBRAIN_METRICS_PORT: port ${port} is in use`),
  ]);
  // One that hangs is as bad as one that is gone.
  process.kill(mesh.redis.server.pid, 'SIGSTOP');
  await scrapeWhen(
    'state misses Redis',
    [mesh.state],
    (one) => one.sum('dependency_up', { dependency: 'redis' }) === 0,
  );
  const [ready, health] = [await get(mesh.state, '/readyz'), await get(mesh.state, '/healthz')];
  expect([ready.status, await ready.text(), health.status]).toEqual([503, 'It is waiting for redis\n', 200]);
});

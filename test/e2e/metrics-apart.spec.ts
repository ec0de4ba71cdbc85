import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { GATEWAY, MESSAGE_FORMAT, range, streams, subjects, type Stats, type Task } from '#contracts';
import { Mesh, type Member } from '../support/mesh.js';
import { metricsUrl, Scrape } from '../support/prometheus.js';
import { until } from '../support/up.js';

const mesh = new Mesh({ HANDBRAIN_METRICS_PORT: '0' });
let worker: Member;
let second: Member;
let waiting: Task[];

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
    for (const path of ['/healthz', '/readyz']) expect((await get(member, path)).status).toBe(200);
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
  waiting = [...(await submitMany(30)), ...(await Promise.all(specs.map((spec) => mesh.api.submit(spec))))];
  const both = await scrapeWhen(
    'all wait',
    [mesh.runtime, second],
    (one) => one.sum('channel_backlog', { class: 'work' }) === 34 && one.sum('workers') === 0,
  );
  expect(['quick', 'boss', 'broken'].map((agent) => both.sum('runnable_turns', { agent }))).toEqual([30, 1, 0]);
  expect(['live', 'parked', 'suspended'].map((state) => both.sum('channels', { class: 'work', state }))).toEqual([
    0, 31, 1,
  ]);
  await until('the history has the backlog', async () => (await stats()).points.at(-1)?.backlog === 34);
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
  await scrapeWhen('it is in the inbox', [mesh.gateway], (one) => one.sum('channel_sent_total', inbox) === before + 1);
  // These two are no commands. The first is tried five times, and holds up the second.
  const subject = `${streams.inbox.prefix.replace('*', GATEWAY)}.0.${'0'.repeat(16)}`;
  for (const _ of [1, 2]) await mesh.inNats((manager) => manager.jetstream().publish(subject, 'no command'));
  await mesh.runtime.start();
  waiting.push(...(await submitting));
  const stuck = await scrapeWhen(
    'one key is stuck',
    [mesh.runtime],
    (one) => one.sum('channels', { ...inbox, state: 'suspended' }) === 1 && one.sum('channel_backlog', inbox) === 2,
  );
  expect(stuck.sum('channel_oldest_age_seconds', inbox)).toBeGreaterThan(0);
  const later = await scrapeWhen(
    'it is given up',
    [mesh.runtime],
    (one) => one.sum('channel_dead_letters_total') === 1,
  );
  expect(later.sum('channel_redelivered_total', inbox)).toBeGreaterThanOrEqual(4);
  expect(later.sum('channel_consumed_total', inbox)).toBeGreaterThanOrEqual(1);
  const { total } = await until('all are in the history', () =>
    stats().then((one) => one.total.tasks.created === 65 && one),
  );
  expect(total.backlog).toBeLessThanOrEqual(waiting.length);
});

test('history that is sent twice counts once, and all of it expires', async () => {
  const data = {
    writer: 'test',
    number: 1,
    steps: [{ tenant: 'default', at: Date.now(), sums: { cost: 0.25 }, backlogs: {} }],
  };
  const request = JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data });
  for (const _ of [1, 2])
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
  await mesh.redis.stop();
  await scrapeWhen(
    'state misses Redis',
    [mesh.state],
    (one) => one.sum('dependency_up', { dependency: 'redis' }) === 0,
  );
  const [ready, health] = [await get(mesh.state, '/readyz'), await get(mesh.state, '/healthz')];
  expect([ready.status, await ready.text(), health.status]).toEqual([503, 'It is waiting for redis\n', 200]);
});

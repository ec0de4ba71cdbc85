import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { range, STATS_RANGES, type IssuedToken, type Stats, type Task, type TokenRequest } from '#contracts';
import { Api } from '../support/api.js';
import { metricsUrl, namesIn, Prometheus, promtool, Scrape, testWithPrometheus } from '../support/prometheus.js';
import { CHECKOUT, Project, until, type Up } from '../support/up.js';

const AGENTS = join(CHECKOUT, 'test/fixtures/mesh/metrics.mjs');
const ENV = { HANDBRAIN_LEASE: '15s', HANDBRAIN_METRICS_PORT: '0' };
const SECRET = 'chosen-by-a-user';

const read = (file: string) => readFileSync(join(CHECKOUT, file), 'utf8');
const rules = (
  parse(read('deploy/alerts.yml')) as { groups: { rules: { alert: string; expr: string; annotations: object }[] }[] }
).groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(read('deploy/grafana.json')) as {
  panels: { targets?: { expr: string; legendFormat: string }[] }[];
  templating: { list: { type: string; query: string }[] };
};

let project: Project;
let up: Up;
let api: Api;
let user: Api;
/** It is alone in its session, so a reader of it reads no other's output. */
let ofDesk: Task;

const apiOf = async (terms: TokenRequest) =>
  new Api(up.url, (await api.call<IssuedToken>('POST', '/v1/tokens', terms)).token);
const scrapeOnce = async (by: Api) => new Scrape(await (await by.fetch('GET', '/metrics')).text());
/** A thread or a worker that is starved is left out, and with it its dependencies. */
const scrape = (by = api) =>
  until('a scrape is whole', () => scrapeOnce(by).then((one) => one.sum('dependency_up') === 7 && one));
const scrapeWhen = (what: string, holds: (one: Scrape) => boolean) =>
  until(what, () => scrape().then((one) => holds(one) && one));
const statsOf = (name: string, by = api) => by.get<Stats>(`/v1/stats?range=${name}`);

beforeAll(async () => {
  project = await Project.create();
  up = await project.up([AGENTS], ENV);
  api = new Api(up.url, up.token);
  user = await apiOf({ user: SECRET });
  await api.call('PUT', '/v1/teams/desk', { team: { leader: 'boss' } });
  // The second request under each key meets the first one's task.
  const quick = await Promise.all(
    [1, 2, 3, 1, 2].map((key) => user.submit({ agent: 'quick', session_id: SECRET }, `${key}`)),
  );
  const halted = await user.submit({ agent: 'spender', stop_conditions: { max_cost: 1 } });
  [ofDesk] = await Promise.all([
    user.run({ team: 'desk' }),
    ...quick.map((task) => user.settled(task)),
    ...['broken', 'picky', 'spender'].map((agent) => user.run({ agent })),
    user.reaches(halted, 'halted'),
  ]);
  for (let nth = 0; nth < 2; nth++) await user.call('POST', `/v1/tasks/${halted.task_id}/cancel`, {}, 'once');
});
afterAll(() => project.remove());

describe('a known workload', () => {
  test('has exact series in one scrape, from every service and the worker', async () => {
    await user.events(ofDesk);
    const all = await scrape();
    const expected: [name: string, labels: Record<string, string>, value: number | undefined][] = [
      ['tasks_created_total', { kind: 'root' }, 8],
      ['tasks_created_total', { agent: 'quick', team: 'desk', kind: 'child' }, 1],
      ['tasks_ended_total', { agent: 'quick', team: '', outcome: 'completed' }, 3],
      ['tasks_ended_total', { team: 'desk', outcome: 'completed' }, 2],
      ['tasks_ended_total', { agent: 'broken', outcome: 'failed' }, 1],
      ['tasks_ended_total', { outcome: 'rejected' }, 1],
      ['tasks_ended_total', { agent: 'spender', outcome: 'canceled' }, 1],
      ['task_duration_seconds_count', {}, 5],
      ['runs_total', { agent: 'quick', outcome: 'submitted' }, 5],
      ['runs_total', { outcome: 'failed' }, 1],
      ['runs_total', { agent: 'quick', outcome: 'lost' }, 0],
      ['run_duration_seconds_count', { agent: 'quick', team: 'desk' }, 2],
      ['queue_duration_seconds_count', { agent: 'quick' }, 5],
      ['refusals_total', { agent: 'picky', reason: 'declined' }, 1],
      ['reworks_total', { agent: 'quick', team: 'desk' }, 1],
      ['halts_total', { agent: 'spender', reason: 'max_cost' }, 1],
      ['cost_charged_total', { agent: 'spender' }, 2],
      ['cost_refunded_total', { agent: 'spender' }, 0.5],
      ['channel_sent_total', { class: 'user' }, 8],
      ['channel_consumed_total', { class: 'user' }, 8],
      ['channel_consumed_total', { class: 'work' }, all.sum('channel_sent_total', { class: 'work' })],
      ['channel_sent_total', { class: 'output' }, 5],
      ['channel_consumed_total', { class: 'output' }, 2],
      ['channel_backlog', {}, 0],
      ['channel_backlog', { class: 'events' }, undefined],
      ['channel_ack_window_in_use', { class: 'user' }, undefined],
      ['slots', { agent: 'waiter' }, 10],
      ['worker_slots', { agent: 'waiter' }, 10],
      ['http_requests_total', { method: 'POST', route: '/v1/tasks', status: '201' }, 10],
      ['http_requests_total', { route: '/v1/tasks/:id/cancel' }, 2],
      ['service_requests_total', { component: 'registry', request: 'putTeam' }, 1],
      ['commits_total', { result: 'stored' }, all.sum('commit_duration_seconds_count')],
    ];
    expect(expected.map(([name, labels]) => [name, labels, all.sum(name, labels)])).toEqual(expected);
    expect(all.sum('commits_total')).toBeGreaterThan(8);
    const componentsOf = (name: string) =>
      all.series.filter((one) => one.name === name).map(({ labels }) => labels.component);
    expect(componentsOf('process_cpu_seconds_total')).toEqual(['gateway+registry', 'worker']);
    expect(componentsOf('nodejs_heap_size_used_bytes').sort()).toEqual(['gateway+registry', 'runtime+state', 'worker']);
    const port = await scrape(new Api(await metricsUrl(up.process), 'none'));
    expect([port.sum('tasks_created_total'), port.sum('worker_slots')]).toEqual([9, all.sum('worker_slots')]);
  });

  test('is in the history of every range, and still is after a restart that follows a task at once', async () => {
    await user.run({ agent: 'quick' });
    process.kill(up.process.pid, 'SIGTERM');
    await up.process.exited;
    up = await project.up([AGENTS], ENV);
    for (const name of STATS_RANGES) {
      const { points, total, step_ms } = await statsOf(name);
      expect(total).toMatchObject({
        tasks: { created: 9, completed: 6, failed: 1, rejected: 1, canceled: 1, halted: 1 },
        runs: { submitted: 8, failed: 1 },
        latency_ms: { p50: expect.any(Number) },
        cost: 1.5,
      });
      expect(points.reduce((sum, { tasks }) => sum + tasks.created, 0)).toBe(9);
      expect(points[0]).toMatchObject({ tasks: { created: 0 }, latency_ms: null, backlog: 0 });
      expect(Date.parse(points[1]?.at ?? '') - Date.parse(points[0]?.at ?? '')).toBe(step_ms);
    }
  });
});

test('what waits on people, timers, a line, a rate or a suspension is not runnable, and takes no slot', async () => {
  const parked = await Promise.all(
    range(1, 100).map((nth) => user.submit({ agent: 'waiter', input: nth % 2 ? 'person' : 'timer' })),
  );
  for (const task of parked) await user.reaches(task, task.input === 'person' ? 'input_required' : 'waiting');
  expect((await user.run({ agent: 'waiter' })).state).toBe('completed');
  const waiter = { agent: 'waiter' };
  await scrapeWhen('no slot is in use', (one) => one.sum('slots_in_use', waiter) === 0);

  const [slow, held] = await Promise.all([apiOf({ user: 'slow' }), apiOf({ user: 'held' })]);
  await api.call('PUT', '/v1/rates', { rates: [{ user: 'slow', limit: 1, per: '1d' }] });
  await api.call('POST', '/v1/channels/suspend', { key: { user: 'held' } });
  await slow.run(waiter);
  const waiting = await Promise.all([slow, slow, held].map((by) => by.submit(waiter)));
  for (let nth = 0; nth < 3; nth++) waiting.push(await user.submit({ ...waiter, input: 'gate', session_id: 'line' }));
  await scrapeWhen(
    'only the head of the line runs',
    (one) => one.sum('slots_in_use') === 1 && one.sum('runnable_turns') === 0,
  );

  waiting.push(...(await Promise.all(range(1, 12).map(() => user.submit({ ...waiter, input: 'gate' })))));
  const full = await scrapeWhen(
    'all slots are taken',
    (one) => one.sum('worker_slots_in_use') === 10 && one.sum('slots_in_use') === 10,
  );
  expect(full.sum('runnable_turns', waiter)).toBe(3);
  expect(full.sum('channel_backlog', { class: 'work' })).toBe(8);
  expect(full.sum('channel_ack_window_in_use', { class: 'work' })).toBe(13);
  expect(full.sum('channels', { class: 'user', state: 'suspended' })).toBe(1);
  expect(full.sum('channel_oldest_age_seconds', { class: 'user' })).toBeGreaterThan(0);
  await until('the history has the backlog', async () => (await statsOf('15m')).points.at(-1)?.backlog === 8);
  await Promise.all(waiting.map((task) => api.move(task, 'cancel')));
});

test('no label has an id, or text that a submitter chose', async () => {
  const nowhere = await Promise.all(
    [1, 2].map((nth) => user.submit({ agent: 'quick', environment: `${SECRET}-${nth}` })),
  );
  for (const body of [{ agent: SECRET }, { team: SECRET }]) await user.send('POST', '/v1/tasks', { body });
  for (const path of [`/v1/${SECRET}`, `/v1/teams/${SECRET}`, `/v1/tasks?owner=${SECRET}`])
    await user.send('GET', path);
  const all = await scrapeWhen('both wait', (one) => one.sum('runnable_turns', { environment: '(unknown)' }) === 2);
  const values = all.series.flatMap(({ labels }) => Object.values(labels));
  expect(values.filter((value) => value.includes(SECRET) || /[0-9a-v]{16}/.test(value))).toEqual([]);
  await Promise.all(nowhere.map((task) => user.move(task, 'cancel')));
});

test("a token is given its own tenant's series and history, and only the operator's those of all", async () => {
  const [viewer, stranger] = await Promise.all([
    apiOf({ user: 'prometheus', role: 'viewer' }),
    apiOf({ tenant: 'acme', user: 'admin', role: 'admin' }),
  ]);
  expect((await statsOf('7d', stranger)).total).toMatchObject({ tasks: { created: 0 }, backlog: 0, cost: 0 });
  const theirs = await scrapeOnce(stranger);
  expect(new Set(theirs.series.map(({ labels }) => labels.tenant))).toEqual(new Set(['acme']));
  expect((await scrape(viewer)).values('tenant')).toEqual(['default']);
  expect((await scrape()).values('tenant')).toEqual(['acme', 'default']);
});

describe('deploy/', () => {
  testWithPrometheus(
    'promtool accepts the configuration and the rules, and each alert is seen to fire and not to',
    () => {
      for (const args of ['check config prometheus.yml', 'check rules alerts.yml', 'test rules alerts.test.yml'])
        expect(promtool(args.split(' '))).toEqual({ status: 0, output: expect.stringContaining('SUCCESS') });
      const { tests } = parse(read('deploy/alerts.test.yml')) as {
        tests: { alert_rule_test: { alertname: string; exp_alerts: object[] }[] }[];
      };
      const cases = tests
        .flatMap((one) => one.alert_rule_test)
        .map((one) => `${one.alertname} ${one.exp_alerts.length}`);
      expect(new Set(cases)).toEqual(new Set(rules.flatMap(({ alert }) => [`${alert} 0`, `${alert} 1`])));
    },
  );

  testWithPrometheus('a real Prometheus has every metric and label that the rules and the dashboard name', async () => {
    const viewer = await apiOf({ user: 'prometheus', role: 'viewer' });
    const prometheus = await Prometheus.start(project, new URL(up.url).host, viewer.token);
    await user.run({ team: 'desk' });
    // Prometheus drops a label that is empty, so these need a team.
    await api.call('PUT', '/v1/teams/open', { team: {} });
    await user.reaches(await user.submit({ team: 'open', agent: 'waiter', input: 'gate' }), 'running');
    await Promise.all(['picky', 'spender'].map((agent) => user.run({ team: 'open', agent })));
    await user.reaches(
      await user.submit({ team: 'open', agent: 'spender', stop_conditions: { max_cost: 1 } }),
      'halted',
    );
    // All is asked as of that scrape, as a later one that times out would make every series stale.
    const latest = `timestamp(handbrain_slots_in_use{team="open"}) and on () rate(handbrain_halts_total[1m])`;
    const time = await until(
      'it has scraped all that twice',
      async () => (await prometheus.query(latest))[0]?.value[1],
    );
    const { text } = await scrape();
    expect(promtool(['check', 'metrics'], text)).toEqual({ status: 0, output: '' });
    const families = [...text.matchAll(/^# TYPE (handbrain_\w+)/gm)].map(([, name = '']) => name);
    expect(families.filter((name) => !read('docs/reference/telemetry.md').includes(`\`${name}\``))).toEqual([]);

    const panels = dashboard.panels.flatMap(({ targets = [] }) => targets);
    const variables = dashboard.templating.list.filter(({ type }) => type === 'query');
    const uses = [
      ...rules.map(({ expr, annotations }) => ({ expr, text: JSON.stringify(annotations), drawn: false })),
      ...panels.map(({ expr, legendFormat }) => ({ expr, text: legendFormat, drawn: true })),
      ...variables.map(({ query }) => ({
        expr: query.replace(/label_values\((.*), (.*)\)/, 'sum by ($2) ($1)'),
        text: '',
        drawn: true,
      })),
    ];
    for (const { expr, text, drawn } of uses) {
      const query = expr.replaceAll('$__rate_interval', '1m').replace(/\$\w+/g, '.*');
      const results = await prometheus.query(query, time);
      const { metrics, grouping } = namesIn(query);
      const shown = [...text.matchAll(/\{\{(?: \$labels\.)?(\w+)/g)].map(([, label = '']) => label);
      const missing = metrics.length === 0 || (drawn && results.length === 0) ? ['any series'] : [];
      for (const [name, matched] of metrics) {
        const labels = (await prometheus.query(name, time)).flatMap(({ metric }) => Object.keys(metric));
        const wanted = ['__name__', ...matched, ...grouping, ...shown];
        missing.push(...wanted.filter((label) => !labels.includes(label)).map((label) => `${name}.${label}`));
      }
      expect([expr, missing]).toEqual([expr, []]);
    }
  });
});

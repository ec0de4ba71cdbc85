import { hash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { CHANNEL_CLASSES, GATEWAY, range, sessionKey, streams } from '#contracts';
import type { ChannelClass, ChannelReport, Page, Problem, Task, WorkerListing } from '#contracts';
import { createClient, type Client } from '#sdk';
import { Api, TOKEN } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { checkerOf, type Document } from '../support/openapi.js';
import { until } from '../support/up.js';

const CAPACITY = 12;
const ODD_NAMES = ['a.b', 'a b', 'a b ', '*', '>', '用户', '🙂'];
/** Keys of the inbox, all in partition 0. */
const POISONED = ['0000000000000001', '0000000000000002'];

const mesh = new Mesh({ HANDBRAIN_CHANNEL_CAPACITY: String(CAPACITY) });
let api: Api;
let admin: Client;

beforeAll(async () => {
  await mesh.start('basic');
  api = mesh.api;
  admin = createClient({ url: api.url, token: TOKEN });
  // They take seconds to be given up, which pass during the other tests.
  await sendUnreadable(POISONED);
});
afterAll(() => mesh.remove());

async function sendUnreadable(keys: string[]) {
  const prefix = streams.inbox.prefix.replace('*', GATEWAY);
  for (const key of keys) await mesh.inNats((manager) => manager.jetstream().publish(`${prefix}.0.${key}`, 'not JSON'));
}

const apiOf = async (user: string, role?: 'admin') => new Api(api.url, (await admin.createToken({ user, role })).token);

async function handbrain(args: string[], token = TOKEN) {
  const launched = mesh.project.launch(args, { HANDBRAIN_URL: api.url, HANDBRAIN_TOKEN: token });
  return { code: await launched.exited, stdout: launched.stdout.trimEnd(), stderr: launched.stderr.trimEnd() };
}

/** A class in a report that every partition has answered for. */
const channels = (name: ChannelClass['class'], limit = 100) =>
  until('every owner answers', async () => {
    const { items, unanswered_partitions } = await admin.channels({ limit });
    return unanswered_partitions.length === 0 && items.find((item) => item.class === name);
  });

describe('tokens', () => {
  test('each stands for its user, whose name may be any text, and state holds only its hash', async () => {
    const users = [...ODD_NAMES, 'x'.repeat(256)];
    const apis = await Promise.all(users.map((user) => apiOf(user)));
    const tasks = await Promise.all(apis.map((own) => own.submit({ capability: 'echo' }, 'one key')));
    expect(tasks.map(({ owner }) => owner)).toEqual(users);
    await Promise.all(tasks.map((task) => api.settled(task)));

    const stored = await mesh.inRedis(async (redis) => {
      const keys = await redis.keys('*token*');
      const read = async (key: string) =>
        (await redis.type(key)) === 'hash' ? redis.hgetall(key) : redis.zrange(key, '0', '-1');
      return JSON.stringify([keys, await Promise.all(keys.map(read))]);
    });
    for (const { token } of apis) {
      expect(stored).toContain(hash('sha256', token));
      expect(stored).not.toContain(token);
    }
    const forged = new Api(api.url, `${apis[0]?.token ?? ''}x`);
    expect((await forged.send('GET', '/v1/agents')).status).toBe(401);
  });

  test('the command prints one that works', async () => {
    const { stdout: token } = await handbrain(['token', '--user', '李 雷']);
    const run = await handbrain(['run', 'echo', '--priority', '-5', '--json'], token);
    expect(JSON.parse(run.stdout)).toMatchObject({ owner: '李 雷', priority: -5, state: 'completed' });
    expect(await handbrain(['channels'], token)).toMatchObject({ code: 1, stderr: expect.stringContaining('"admin"') });
  });
});

describe('channels', () => {
  test('every class states its six-part contract', async () => {
    const { items } = await admin.channels();
    expect(items.map((item) => item.class)).toEqual(CHANNEL_CLASSES);
    const { stdout } = await handbrain(['channels', '--contracts']);
    for (const { contract } of items) {
      expect(Object.keys(contract)).toEqual([
        'identifiers',
        'order',
        'delivery',
        'resume',
        'lifecycle',
        'backpressure',
      ]);
      for (const sentence of Object.values({ ...contract })) expect(stdout).toContain(sentence);
    }
  });

  test("users' backlogs are added up across partitions, deepest or oldest first, and each resumes alone", async () => {
    const held: Task[][] = [];
    // The shallowest is the oldest.
    for (const [nth, user] of ODD_NAMES.entries()) {
      const own = await apiOf(user);
      await admin.suspendChannel({ user });
      held.push(await Promise.all(range(0, nth).map(() => own.submit({ capability: 'echo' }))));
    }
    const oldest = Date.now() - Date.parse(held.at(-1)?.[0]?.created_at ?? '');
    const { backlog, deepest, suspensions, consumers } = await channels('user');
    const consumer = (await channels('work')).consumers;
    expect([backlog, consumers, consumer.length]).toEqual([held.flat().length, [expect.stringContaining('first')], 1]);
    const expected = ODD_NAMES.map((user, nth) => ({ key: { user, model: 'echo' }, backlog: nth + 1 })).reverse();
    expect(deepest).toMatchObject(expected.map((one) => ({ ...one, suspended: true, consumers: consumer })));
    expect(deepest[0]?.age_ms).toBeGreaterThanOrEqual(oldest);
    expect(new Set(suspensions)).toEqual(new Set(ODD_NAMES.map((user) => ({ key: { user }, until: null }))));
    expect(await channels('user', 2)).toMatchObject({
      backlog,
      deepest: expected.slice(0, 2),
      oldest: [{ ...expected.at(-1), task_id: held[0]?.[0]?.task_id, owner: 'a.b' }, expected.at(-2)],
    });
    expect((await admin.channels({ limit: 1 })).agents).toMatchObject([
      { agent_id: 'echo', environment: 'default', backlog, consumers: consumer },
    ]);
    expect((await handbrain(['channels', '--limit', '1'])).stdout).toMatch(
      /Deepest backlogs\n.*\n +user +user "🙂" .*\n[^]*Oldest backlogs\n.*\n +user +user a\.b model echo +1 [^]*Work by agent\n.*\n +echo +1 +default +28 /,
    );

    for (const [nth, user] of ODD_NAMES.entries()) {
      expect(await admin.resumeChannel({ user })).toEqual({ key: { user }, was_suspended: true });
      await Promise.all((held[nth] ?? []).map((task) => api.settled(task)));
      expect((await channels('user')).deepest).toMatchObject(expected.slice(0, -1 - nth));
    }
    expect(await admin.resumeChannel({ user: '*' })).toMatchObject({ was_suspended: false });
  });

  test('the commands suspend, show and resume a session, and print its id safely', async () => {
    const session_id = '会话 >\x1b[2J';
    const label = 'session "会话 >\\u001b[2J"';
    const asking = await api.submit({ capability: 'asker', session_id });
    await api.reaches(asking, 'input_required');
    const key = ['--session', session_id, '--environment', 'default'];
    const suspended = await handbrain(['channels', 'suspend', ...key]);
    expect(suspended.stdout).toBe(`Suspended ${label} environment default until it is resumed`);
    await api.answer(asking, 3);

    const { stdout } = await handbrain(['channels', 'work']);
    const rows = stdout.split('\n').map((line) => line.trim().split(/ {2,}/));
    const age = expect.stringMatching(/^\d+s$/);
    expect(rows).toContainEqual(['work', `${label} environment default`, '1', age, 'yes', expect.any(String)]);
    expect(rows).toContainEqual(['work', `${label} environment default`, 'it is resumed']);
    expect(stdout).toMatch(/^Contract of work$/m);
    expect(stdout).not.toMatch(/^user|(?!\n)\p{Cc}/mu);

    const wider = await handbrain(['channels', 'resume', '--session', session_id]);
    expect(wider.stdout).toBe(`Nothing changed: there is no suspension of ${label}`);
    const resumed = await handbrain(['channels', 'resume', ...key, '--json']);
    expect(JSON.parse(resumed.stdout)).toEqual({ key: { session_id, environment: 'default' }, was_suspended: true });
    expect(await api.settled(asking)).toMatchObject({ output: { result: 3 } });
  });

  test('a suspension for a time says until when, and then is gone', async () => {
    const before = Date.now();
    const { stdout } = await handbrain(['channels', 'suspend', '--user', 'late', '--model', 'a/b', '--for', '10m']);
    const until10m = /^Suspended user late model a\/b until (.+)$/.exec(stdout)?.[1] ?? '';
    expect(Date.parse(until10m) - before).toBeGreaterThanOrEqual(600_000);
    const key = { user: 'late', model: 'a/b' };
    expect((await channels('user')).suspensions).toEqual([{ key, until: until10m }]);
    await admin.suspendChannel(key, { for: '50ms' });
    await until('it has ended', async () => (await channels('user')).suspensions.length === 0);
    expect(await admin.resumeChannel(key)).toMatchObject({ was_suspended: false });
  });

  test('a full channel refuses its own user at once with 429, changes nothing, and still knows a repeated key', async () => {
    const eager = await apiOf('eager');
    await admin.suspendChannel({ user: 'eager' });
    const kept = await Promise.all(range(1, CAPACITY).map((n) => eager.submit({ capability: 'echo' }, `key ${n}`)));
    const before = await api.list({ owner: 'eager' });

    const body = { capability: 'echo', session_id: 'overflow' };
    const start = performance.now();
    const replies = await Promise.all([
      eager.send<Problem>('POST', '/v1/tasks', { body }),
      eager.send<Problem>('POST', '/v1/tasks?wait=1h', { body }),
      eager.send<Problem>('POST', '/v1/tasks', { body, headers: { accept: 'text/event-stream' } }),
    ]);
    // The gateway would try a temporary refusal again for a lease.
    expect(performance.now() - start).toBeLessThan(10_000);
    for (const { status, headers, body: problem } of replies) {
      expect([status, headers.get('retry-after'), problem.code]).toEqual([429, '1', 'channel_full']);
    }
    const run = await handbrain(['run', 'echo'], eager.token);
    expect(run).toEqual({ code: 1, stdout: '', stderr: `error: ${replies[0].body.detail}` });
    expect(await api.list({ owner: 'eager' })).toEqual(before);
    expect((await api.send('GET', '/v1/sessions/overflow')).status).toBe(404);
    expect((await eager.submit({ capability: 'echo' }, 'key 1')).task_id).toBe(kept[0]?.task_id);
    expect((await api.run({ capability: 'echo' })).state).toBe('completed');

    await admin.resumeChannel({ user: 'eager' });
    expect((await eager.run(body)).state).toBe('completed');
  });
});

test("an agent's workers are listed with their slots, what they run and when they last told", async () => {
  const start = Date.now();
  const task = await api.submit({ capability: 'gated' });
  const page = await until('it tells of the turn', async () => {
    const found = await api.get<Page<WorkerListing>>('/v1/agents/workers?agent=gated');
    return found.items[0]?.busy === 1 && found;
  });
  const [worker_id] = (await channels('work')).consumers;
  expect(page.items).toMatchObject([{ worker_id, agent_id: 'gated', version: '1', environment: 'default', slots: 16 }]);
  expect(Date.parse(page.items[0]?.last_seen_at ?? '')).toBeGreaterThanOrEqual(start);
  const faultOf = checkerOf(await api.get<Document>('/openapi.json'));
  expect(faultOf('#/components/schemas/WorkerPageDto', page)).toBeUndefined();
  await mesh.open(task);
  await api.settled(task);
});

test('rates are applied from a file, read back, shown and replaced', async () => {
  const rates = [{ limit: 500, per: '1s' }, ...ODD_NAMES.map((user) => ({ limit: 2, per: '1m', user, model: 'a.*' }))];
  const file = await mesh.project.write('pace.yaml', `team: {}\n---\nrates: ${JSON.stringify(rates)}\n`);
  expect((await handbrain(['apply', file])).stdout).toBe('Applied team pace\nApplied 8 rates');
  expect(await admin.rates()).toEqual({ rates });
  expect((await handbrain(['channels'])).stdout).toMatch(/\(each\) +\(all\) +500 per 1s\n.*"a b " +"a\.\*" +2 per 1m/s);
  await admin.putRates({ rates: [] });
  expect(await admin.rates()).toEqual({ rates: [] });
});

test('dead letters are listed in pages, replayed and discarded', async () => {
  const letters = await until('both are given up', async () => {
    const page = await admin.deadLetters();
    return page.items.length === 2 && page;
  });
  await until('both are logged', () => mesh.runtime.process.stderr.match(/became a dead letter/g)?.length === 2);
  const faultOf = checkerOf(await api.get<Document>('/openapi.json'));
  expect(faultOf('#/components/schemas/DeadLetterPageDto', letters)).toBeUndefined();
  expect(letters.items.map(({ key }) => key.session_key).sort()).toEqual(POISONED);
  const [first = '', second = ''] = letters.items.map(({ id }) => id);
  expect(await admin.deadLetters({ limit: 1 })).toMatchObject({ items: [{ command: 'not JSON' }], next_cursor: first });
  expect(await admin.deadLetters({ limit: 1, cursor: first })).toMatchObject({
    items: [{ id: second }],
    next_cursor: null,
  });
  expect(await handbrain(['channels', 'dead-letters', '--limit', '1'])).toMatchObject({
    stdout: expect.stringMatching(new RegExp(`\\n${first} +\\d+\\w +tasks 0+\\d… +- +.*JSON.*$`)),
    stderr: `For more, add --after ${first}.`,
  });

  expect((await handbrain(['channels', 'discard', second])).stdout).toBe(`Discarded dead letter ${second}`);
  expect((await handbrain(['channels', 'replay', first])).stdout).toBe(`Replayed dead letter ${first}`);
  expect((await admin.deadLetters()).items.filter(({ id }) => [first, second].includes(id))).toEqual([]);
  await until('the replayed one waits in its channel', async () =>
    (await channels('inbox')).deepest.some(({ key }) => key.session_key === letters.items[0]?.key.session_key),
  );
});

describe('in an outage', () => {
  test('the report names the partitions of a runtime that is stalled or gone, and does not wait for it', async () => {
    await admin.suspendChannel({ user: 'still shown' });
    const expectPartial = async () => {
      const start = performance.now();
      const { status, body } = await api.send<ChannelReport>('GET', '/v1/channels');
      // A request between services is given up after 5 s.
      expect(performance.now() - start).toBeLessThan(4500);
      expect([status, body.unanswered_partitions.slice(0, 3)]).toEqual([200, [0, 1, 2]]);
      expect(body.items[0]).toMatchObject({ consumers: [], suspensions: [{ key: { user: 'still shown' } }] });
    };
    mesh.runtime.freeze();
    await expectPartial();
    await mesh.runtime.stop('SIGKILL');
    await expectPartial();
    expect((await handbrain(['channels'])).stdout).toMatch(/^No runtime answered .*: 0, 1, 2/);
  });

  test('the report shows the commands that wait for the runtime, by session', async () => {
    const session_id = 'overflow';
    const stop = new AbortController();
    const waiting = admin.submit({ capability: 'echo', session_id }, { signal: stop.signal }).catch(() => undefined);
    const key = { session_id, session_key: sessionKey('default', session_id) };
    const inbox = await until('the command waits', async () => {
      const found = (await admin.channels()).items.find((item) => item.class === 'inbox');
      return found?.deepest.some((one) => one.key.session_key === key.session_key) && found;
    });
    expect(inbox.backlog).toBeGreaterThan(0);
    expect(inbox.deepest).toContainEqual(expect.objectContaining({ key, consumers: [], suspended: false }));
    expect(inbox.oldest).toContainEqual(expect.objectContaining({ key }));
    const { token } = await admin.createToken({ tenant: 'acme', user: 'root', role: 'admin' });
    const { items } = await createClient({ url: api.url, token }).channels();
    expect(items.find((item) => item.class === 'inbox')).toMatchObject({ backlog: 0, deepest: [], oldest: [] });
    stop.abort();
    await waiting;
  });

  test('a token that cannot be looked up is 503, and soon so is one that was used before', async () => {
    const [used, unused] = await Promise.all([apiOf('used'), apiOf('unused')]);
    await used.get('/v1/me');
    await mesh.state.stop('SIGKILL');
    const statusOf = async (caller: Api) => (await caller.send('GET', '/v1/me')).status;
    expect(await Promise.all([api, unused].map(statusOf))).toEqual([200, 503]);
    await until('it is no longer trusted', async () => (await statusOf(used)) === 503);
  });
});

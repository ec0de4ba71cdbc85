import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { range, type RootSpec, type Task } from '#contracts';
import { createClient, type Client } from '#sdk';
import { Api, TOKEN } from '../support/api.js';
import { Mesh, type Member } from '../support/mesh.js';
import { textsOf } from '../support/stream.js';
import { until } from '../support/up.js';

const PARTITIONS = 4;
const mesh = new Mesh({
  HANDBRAIN_LEASE: '2s',
  HANDBRAIN_PARTITIONS: String(PARTITIONS),
  HANDBRAIN_OUTPUT_RETENTION: '200ms',
});
let api: Api;
let admin: Client;
let second: Member;

const shared = (between: number) =>
  until(`${between} runtimes share the partitions`, async () => {
    const { items, unanswered_partitions } = await admin.channels();
    return unanswered_partitions.length === 0 && items[0]?.consumers.length === between;
  });

beforeAll(async () => {
  await mesh.start('basic', 'pacing');
  api = mesh.api;
  admin = createClient({ url: api.url, token: TOKEN });
  [second] = await Promise.all([
    mesh.serve('runtime', { HANDBRAIN_INSTANCE: 'second' }),
    mesh.worker(['pacing'], { environment: 'narrow', concurrency: 1 }),
  ]);
  await shared(2);
});
afterEach(() => admin.putRates({ rates: [] }));
afterAll(() => mesh.remove());

const apiOf = async (user: string) => new Api(api.url, (await admin.createToken({ user })).token);
const allSettled = (tasks: Task[]) => Promise.all(tasks.map((task) => api.settled(task)));
const team = (name: string, body: object) => api.call('PUT', `/v1/teams/${name}`, { team: {}, ...body });

/** Tasks that note, in one file, when they start and end. */
class Log {
  private static count = 0;
  private readonly name = `log-${++Log.count}`;

  /** A held one stands until `open`. */
  input(name: string | number, held = false) {
    return { log: this.name, name: String(name), gate: held && `${this.name}.go` };
  }

  task(name: string | number, spec: Partial<RootSpec> = {}, held = false): RootSpec {
    return { agent: 'noted', input: this.input(name, held), ...spec };
  }

  lines() {
    return mesh.project.lines(`${this.name}.log`);
  }

  async starts() {
    return (await this.lines()).filter((line) => line.startsWith('+')).map((line) => line.slice(1));
  }

  started(count: number) {
    return until(`${count} have started`, async () => (await this.starts()).length >= count);
  }

  open() {
    return mesh.project.write(`${this.name}.go`, '');
  }
}

/** What a log holds if these ran one after another. */
const oneByOne = (names: (string | number)[]) => names.flatMap((name) => [`+${name}`, `-${name}`]);

async function submitInTurn(as: Api, specs: RootSpec[]) {
  const tasks: Task[] = [];
  for (const spec of specs) tasks.push(await as.submit(spec));
  return tasks;
}

/** Enough tasks, submitted later, to pass through every runtime: what could have started before them has. */
const letOthersPass = () => Promise.all(range(1, 12).map(() => api.run({ capability: 'echo' })));

describe('session and environment', () => {
  test("a key's trees run one at a time and in order, through a takeover and a rebalancing", async () => {
    const logs = range(1, 8).map(() => new Log());
    const submit = (from: number, to: number) =>
      Promise.all(
        logs.map((log, session) =>
          submitInTurn(
            api,
            range(from, to).map((n) => log.task(n, { session_id: `order ${session}`, priority: n % 3 }, n === 1)),
          ),
        ),
      );
    await submit(1, 5);
    await Promise.all(logs.map((log) => log.started(1)));
    await second.stop('SIGKILL');
    await submit(6, 10);
    await Promise.all([second.start(), ...logs.map((log) => log.open())]);
    await allSettled((await submit(11, 25)).flat());
    for (const log of logs) expect(await log.lines()).toEqual(oneByOne(range(1, 25)));
    await shared(2);
  });

  test('environments of one session run side by side, unless the team orders by session', async () => {
    await team('by-session', { transport: { internal: { channel_key: 'session' } } });
    const [apart, together] = [new Log(), new Log()];
    const pair = (log: Log, spec: Partial<RootSpec>) =>
      submitInTurn(api, [log.task('a', spec, true), log.task('b', { ...spec, environment: 'narrow' })]);
    const joined = await pair(together, { session_id: 'together', team: 'by-session' });
    const split = await pair(apart, { session_id: 'apart' });
    await Promise.all([apart.started(2), together.started(1)]);
    expect(await together.lines()).toEqual(['+a']);
    await Promise.all([apart.open(), together.open()]);
    await allSettled([...joined, ...split]);
    expect(await together.lines()).toEqual(oneByOne(['a', 'b']));
  });

  test('a tree that waits for a person gives way, and rejoins at the back', async () => {
    const [log, session_id] = [new Log(), 'gives way'];
    const asking = await api.submit({ capability: 'asker', session_id });
    const later = await submitInTurn(api, [log.task(1, { session_id }, true), log.task(2, { session_id })]);
    await log.started(1);
    await api.answer(asking, 1);
    await letOthersPass();
    expect((await api.task(asking)).state).not.toBe('completed');
    await log.open();
    await api.settled(asking);
    expect(await Promise.all(later.map(async (task) => (await api.task(task)).state))).toEqual([
      'completed',
      'completed',
    ]);
  });

  test('a tree has at most max_parallel turns out', async () => {
    const log = new Log();
    const input = range(1, 8).map((n) => log.input(n, true));
    const task = await api.submit({ agent: 'fan', input, stop_conditions: { max_parallel: 3 } });
    await log.started(3);
    await letOthersPass();
    expect(await log.starts()).toHaveLength(3);
    await log.open();
    expect((await api.settled(task)).output?.result).toHaveLength(8);
  });
});

describe('user', () => {
  test("channel_key: user runs one user's trees one at a time across sessions and runtimes", async () => {
    await team('by-user', { transport: { internal: { channel_key: 'user' } } });
    const [log, other] = [new Log(), new Log()];
    const [ann, bob] = await Promise.all([apiOf('line a'), apiOf('line b')]);
    const specs = range(1, 16).map((n) => log.task(n, { team: 'by-user' }, n === 1));
    const tasks = await submitInTurn(ann, specs);
    await bob.run(other.task('free', { team: 'by-user' }));
    expect(await log.lines()).toEqual(['+1']);

    await second.stop('SIGKILL');
    await shared(1);
    await Promise.all([log.open(), second.start()]);
    await allSettled(tasks);
    expect(await log.lines()).toEqual(oneByOne(range(1, 16)));
    await shared(2);
  });

  test("priority orders a user's own tasks, and gives nothing against another user", async () => {
    await second.stop();
    await shared(1);
    const [log, environment] = [new Log(), 'narrow'];
    const [loud, quiet] = await Promise.all([apiOf('loud'), apiOf('quiet')]);
    // One takes the slot and one waits in the work queue.
    const blocking = await submitInTurn(api, [log.task('x', { environment }, true), log.task('y', { environment })]);
    await log.started(1);
    const specs = [5, 9, 7, 8, 6].map((priority) => log.task(priority, { environment, priority }));
    const tasks = [...(await submitInTurn(loud, specs)), await quiet.submit(log.task('q', { environment }))];
    await log.open();
    await allSettled([...blocking, ...tasks]);
    expect(await log.starts()).toEqual(['x', 'y', '9', 'q', '8', '7', '6', '5']);
    await second.start();
    await shared(2);
  });

  test("a user's rate holds across runtimes and a takeover, and spares other users and children", async () => {
    await admin.putRates({ rates: [{ limit: 3, per: '1d', user: 'metered' }] });
    const [log, children, metered] = [new Log(), new Log(), await apiOf('metered')];
    const fan = await metered.run({ agent: 'fan', input: range(1, 10).map((n) => children.input(n)) });
    expect(fan.state).toBe('completed');
    const tasks = await Promise.all(range(1, 20).map((n) => metered.submit(log.task(n))));
    await log.started(2);
    await letOthersPass();
    await second.stop();
    await letOthersPass();
    expect(await log.starts()).toHaveLength(2);

    await admin.putRates({ rates: [{ limit: 5, per: '100ms', user: 'metered' }] });
    await allSettled(tasks);
    expect(await log.starts()).toHaveLength(20);
    await second.start();
    await shared(2);
  });

  test('a rate for a model counts all agents that declare it, for each user apart', async () => {
    await admin.putRates({ rates: [{ limit: 4, per: '1d', model: 'large/1' }] });
    for (const user of ['first', 'second']) {
      const [log, own] = [new Log(), await apiOf(user)];
      await Promise.all(range(1, 6).map((n) => own.submit(log.task(n, { agent: n % 2 ? 'writer' : 'critic' }))));
      await log.started(4);
      expect((await own.run(new Log().task('no model'))).state).toBe('completed');
      await letOthersPass();
      expect(await log.starts()).toHaveLength(4);
    }
  });
});

describe('output', () => {
  const outputOf = async (task: Task) => textsOf(await api.events(task));

  test('is reclaimed from an idle session, and never from one with a live task', async () => {
    const session_id = 'live';
    await api.reaches(await api.submit({ capability: 'asker', session_id }), 'input_required');
    const kept = await api.run({ agent: 'flood', input: 1, session_id });
    // The second is reclaimed by a round that began after the live session fell quiet.
    for (const input of [1, 2]) {
      const idle = await api.run({ agent: 'flood', input });
      await until('its output is gone', async () => (await outputOf(idle)).length === 0);
    }
    expect(await outputOf(kept)).toHaveLength(1);
  });

  test('with persistent: false it reaches readers and stays off the disk', async () => {
    await team('fleeting', { transport: { internal: { persistent: false } } });
    const session_id = 'fleeting';
    await api.reaches(await api.submit({ capability: 'asker', session_id }), 'input_required');
    const say = (input: string, team?: string) => api.run({ agent: 'says', input, session_id, team });
    const [fleeting, lasting] = [await say('in memory', 'fleeting'), await say('on disk')];
    expect([await outputOf(fleeting), await outputOf(lasting)]).toEqual([['IN MEMORY'], ['ON DISK']]);

    await mesh.nats.stop();
    expect([await mesh.project.holds('IN MEMORY'), await mesh.project.holds('ON DISK')]).toEqual([false, true]);
    await mesh.nats.start();
    await mesh.ready();
    expect((await api.events(fleeting)).map(({ type }) => type)).toContain('gap');
    expect([await outputOf(fleeting), await outputOf(lasting)]).toEqual([[], ['ON DISK']]);
  });
});

test('parked: 50 tasks that wait on people and 50 on timers take none of an ack window of 10', async () => {
  const waits = range(1, 50).flatMap(() => ['person', 'timer']);
  const tasks = await Promise.all(waits.map((input) => api.submit({ agent: 'narrow', input })));
  for (const task of tasks) await api.reaches(task, task.input === 'person' ? 'input_required' : 'waiting');
  expect((await api.run({ agent: 'narrow', input: 'nothing' })).state).toBe('completed');

  const { items } = await admin.channels();
  expect(items.find((item) => item.class === 'work')).toMatchObject({ backlog: 0, deepest: [] });
  const consumer = await until('the broker has no backlog either', () =>
    mesh.inNats(async ({ consumers }) => {
      const all = await consumers.list('HANDBRAIN_WORK').next();
      const narrow = all.filter(({ config }) => config.max_ack_pending === 10);
      return narrow.every((info) => info.num_pending + info.num_ack_pending === 0) && narrow;
    }),
  );
  expect(consumer).toHaveLength(2);
});

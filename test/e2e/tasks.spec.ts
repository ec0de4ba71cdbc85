import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import {
  range,
  type IssuedToken,
  type Package,
  type Page,
  type Problem,
  type Task,
  type TaskSummary,
  type TreePage,
} from '#contracts';
import { createClient, type Client } from '#sdk';
import { Api, runsOf, sessionPath } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { withOutsideService } from '../support/outside.js';
import { is, textsOf, typesOf } from '../support/stream.js';
import { until } from '../support/up.js';

const mesh = new Mesh();
let api: Api;
let client: Client;

beforeAll(async () => {
  await mesh.start('basic', 'tasks');
  api = mesh.api;
  client = createClient({ url: api.url, token: api.token });
});
afterAll(() => mesh.remove());

describe('runs', () => {
  test.concurrent('the record says which run failed, and why', async () => {
    const task = await api.run({ capability: 'flaky' });
    expect(task).toMatchObject({ state: 'completed', reason: null, output: { result: 'through', version: 1 } });
    expect(task.runs).toMatchObject([
      { number: 1, agent_id: 'flaky', cause: 'initial', outcome: 'failed', error: 'The line was busy on try 1' },
      { number: 2, agent_id: 'flaky', cause: 'retry', outcome: 'failed', error: 'The line was busy on try 2' },
      { number: 3, agent_id: 'flaky', cause: 'retry', outcome: 'submitted', error: null },
    ]);
    expect((await api.events(task)).filter(is(task, 'run.ended'))).toMatchObject(
      task.runs.slice(0, 2).map(({ run_id, outcome, error }) => ({ run_id, outcome, error })),
    );
  });

  test.concurrent('a task fails when its retries are used up, and can be retried by hand', async () => {
    const task = await api.run({ capability: 'flaky', stop_conditions: { max_retries: 1 } });
    const reason = { code: 'max_retries', message: 'Run 2 failed: The line was busy on try 2' };
    expect(task).toMatchObject({ state: 'failed', reason, output: null });
    const retried = await api.settled(await api.move(task, 'retry'));
    expect(retried).toMatchObject({ state: 'completed', reason: null });
    expect(runsOf(retried)).toEqual(['initial:failed', 'retry:failed', 'retry:submitted']);
  });

  test.concurrent('an error that is not retryable fails the task at once', async () => {
    const task = await api.run({ capability: 'fails' });
    expect(task).toMatchObject({ reason: { code: 'not_retryable' }, runs: [{ error: 'No such customer' }] });
  });

  test.concurrent.each([
    ['out of paper', 'out of paper'],
    [{ status: 503 }, '{ status: 503 }'],
    [null, 'null'],
  ])('a throw of %j is recorded as text', async (input, error) => {
    const task = await api.run({ capability: 'thrower', input, stop_conditions: { max_retries: 0 } });
    expect(task).toMatchObject({ state: 'failed', runs: [{ outcome: 'failed', error }] });
  });
});

describe('sign-off', () => {
  test.concurrent('a completed root is archived when its owner accepts it', async () => {
    const task = await api.run({ capability: 'echo', input: 1 });
    expect(task.state).toBe('completed');
    expect(await api.move(task, 'accept')).toMatchObject({ state: 'archived', output: task.output });
    const story = ['task.queued', 'task.running', 'task.submitted', 'task.completed', 'task.archived'];
    expect(typesOf(await api.events(task), task)).toEqual(story);
  });

  test.concurrent('sign_off: auto archives it at once', async () => {
    const task = await api.run({ capability: 'echo', input: 1, sign_off: 'auto' });
    expect(task).toMatchObject({ state: 'archived', output: { result: 1 } });
  });

  test.concurrent('rework makes a new version of the same task, and the old one stays readable', async () => {
    const first = await api.run({ capability: 'writer' });
    const second = await api.settled(await api.move(first, 'rework', { reason: 'Warmer, please' }));
    expect(second.output).toMatchObject({ result: 'Warmer, please', version: 2 });
    expect(runsOf(second)).toEqual(['initial:submitted', 'rework:submitted']);

    const path = `/v1/tasks/${first.task_id}/package`;
    expect(await api.get<Package>(path)).toMatchObject({ version: 2, payload: { result: 'Warmer, please' } });
    expect(await api.get<Package>(`${path}?version=1`)).toMatchObject({
      task_id: first.task_id,
      origin_agent: 'writer',
      version: 1,
      payload: {
        result: 'first draft',
        confidence: 0.5,
        key_reasoning: ['It reads well'],
        sources: ['notes.md'],
        open_questions: ['Who is it for?'],
      },
    });
  });

  test.concurrent('a root completes with no child open or unreviewed', async () => {
    const root = await api.run({ capability: 'hasty' });
    expect(root).toMatchObject({ state: 'completed', output: { result: 'kept' } });
    const states = (await api.list({ root_id: root.task_id })).map(({ name, state }) => [name ?? 'root', state]);
    const expected = { root: 'completed', open: 'canceled', unreviewed: 'canceled', reviewed: 'accepted' };
    expect(Object.fromEntries(states)).toEqual(expected);
  });
});

describe('lists', () => {
  test('each filter selects its tasks, alone and with others', async () => {
    await api.call('PUT', '/v1/teams/listed', { team: { leader: 'relay' } });
    const session_id = 'listed';
    const led = await api.run({ session_id, team: 'listed', input: { capability: 'writer' } });
    const failed = await api.run({ session_id, capability: 'fails' });
    await api.run({ capability: 'fails' });
    const ids = async (filter: Record<string, string>) => (await api.list(filter)).map(({ task_id }) => task_id).sort();
    const tree = [led.task_id, ...led.children];

    expect(await ids({ session_id })).toEqual([...tree, failed.task_id].sort());
    expect(await ids({ root_id: led.task_id })).toEqual(tree);
    expect(await ids({ team: 'listed' })).toEqual(tree);
    expect(await ids({ session_id, agent: 'writer' })).toEqual(led.children);
    expect(await ids({ session_id, state: 'failed', owner: 'admin' })).toEqual([failed.task_id]);
    expect(await ids({ session_id, state: 'queued' })).toEqual([]);
    expect(await ids({ owner: 'nobody' })).toEqual([]);

    const all = await api.list();
    const among = (keep: (task: Task) => boolean) => all.filter(keep).map(({ task_id }) => task_id);
    expect(await ids({ state: 'failed' })).toEqual(among(({ state }) => state === 'failed').sort());
    expect(await ids({ agent: 'fails' })).toEqual(among(({ executor }) => executor === 'fails').sort());
  });

  test('pages give every task once, newest first, while new ones arrive', async () => {
    await Promise.all(range(1, 30).map(() => api.run({ capability: 'echo' })));
    const all = await api.list();
    const paged: Task[] = [];
    for (let cursor: string | null = ''; cursor !== null;) {
      const page: Page<Task> = await api.get(`/v1/tasks?limit=7${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
      expect(page.items.length).toBeLessThanOrEqual(7);
      paged.push(...page.items);
      cursor = page.next_cursor;
      await api.submit({ capability: 'echo' });
    }
    expect(paged.map(({ task_id }) => task_id)).toEqual(all.map(({ task_id }) => task_id));
    const times = paged.map(({ created_at }) => created_at);
    expect(times).toEqual(times.toSorted().reverse());
  });
});

const idsOf = (tasks: { task_id: string }[]) => tasks.map(({ task_id }) => task_id);

describe('search', () => {
  /** Both routes must find the same. */
  async function found(query: Parameters<Client['list']>[0], by = client) {
    const [tasks, summaries] = await Promise.all([by.list(query), by.summaries(query)]);
    expect(idsOf(summaries.items)).toEqual(idsOf(tasks.items));
    return idsOf(tasks.items);
  }

  test('text is found in each field, in any case, and is no pattern', async () => {
    const { token } = await api.call<IssuedToken>('POST', '/v1/tokens', { user: 'Zoë Quill' });
    await api.call('PUT', '/v1/teams/night-desk', { team: { leader: 'relay' } });
    const spec = { team: 'night-desk', session_id: 'Ticket/4711', goal: 'Refund "ÄRGER" (100%) a.*b' };
    const root = await new Api(api.url, token).run({ ...spec, input: { capability: 'writer', input: 'unsought' } });
    const [child = ''] = root.children;
    for (const q of ['ticket/47', 'ZOË q', 'zoe\u0308', 'GHT-DE', root.task_id.slice(3, 22).toUpperCase()])
      expect([q, await found({ q })]).toEqual([q, [child, root.task_id]]);
    for (const q of ['"ärger" (100%', 'a.*b', 'RELA'])
      expect([q, await found({ q, owner: 'Zoë Quill' })]).toEqual([q, [root.task_id]]);
    for (const q of ['WRITE', 'part']) expect([q, await found({ q, team: 'night-desk' })]).toEqual([q, [child]]);
    for (const q of ['Ref.*', 'Ticket/*', '[', 'unsought', 'session_id'])
      expect([q, await found({ q })]).toEqual([q, []]);
  });

  test('the id of a task or a run gives that task alone, if it meets the other filters', async () => {
    const { task_id, children, runs } = await api.run({ capability: 'relay', input: { capability: 'echo' } });
    for (const q of [task_id, task_id.toUpperCase(), runs[0]?.run_id]) expect(await found({ q })).toEqual([task_id]);
    expect(await found({ q: children[0] })).toEqual(children);
    expect(await found({ q: task_id, state: 'failed' })).toEqual([]);
  });

  test('a session and a user of exactly that name come first, and the pages give each task once', async () => {
    const { token } = await api.call<IssuedToken>('POST', '/v1/tokens', { user: 'kestrel' });
    const user = new Api(api.url, token);
    const ofSession = await user.run({ capability: 'echo', session_id: 'kestrel' });
    const ofUser = await user.run({ capability: 'echo' });
    const other = await api.run({ capability: 'echo', goal: 'Ring the Kestrels' });
    expect(idsOf(await api.list({ q: 'kestrel', limit: '1' }))).toEqual(idsOf([ofSession, ofUser, other]));
    expect(idsOf(await user.list({ q: 'kestrel', limit: '1' }))).toEqual(idsOf([ofSession, ofUser]));
  });

  test('what is stuck is found by its states, its rest and its age, also by the command', async () => {
    const session_id = 'stuck';
    const waiting = await api.submit({ session_id, capability: 'relay', input: { capability: 'asker' } });
    const asking = await api.reaches(await api.child(waiting, 'part'), 'input_required');
    await api.reaches(waiting, 'waiting');
    const failed = await api.run({ session_id, capability: 'fails' });
    expect(await found({ session_id, state: ['failed', 'input_required'] })).toEqual(idsOf([failed, asking]));
    expect(await found({ session_id, roots: true, order: 'oldest' })).toEqual(idsOf([waiting, failed]));
    expect(await found({ session_id, idle_for: '1ms', roots: false })).toEqual(idsOf([failed, asking, waiting]));
    expect(await found({ session_id, idle_for: '1h' })).toEqual([]);
    const repeated = await api.get<Page<Task>>('/v1/tasks?q=stuck&state=waiting&state=failed');
    expect(idsOf(repeated.items)).toEqual(idsOf([failed, waiting]));

    const listed = async (...args: string[]) =>
      idsOf((JSON.parse((await mesh.cli('tasks', 'STUCK', '--json', ...args)).stdout) as Page<Task>).items);
    expect(await listed('--open', '--oldest', '--idle-for', '1ms')).toEqual(idsOf([waiting, asking]));
    expect(await listed('--roots', '--state', 'failed,input_required')).toEqual(idsOf([failed]));
    await api.move(waiting, 'cancel');
  });

  test('oldest first is newest first in reverse, across pages, states and partitions', async () => {
    await Promise.all(range(1, 110).map(() => api.run({ capability: 'echo' })));
    const filter = { state: 'completed,failed', limit: '105' };
    const newest = idsOf(await api.list(filter));
    expect(newest.length).toBeGreaterThan(110);
    expect(idsOf(await api.list({ ...filter, order: 'oldest' }))).toEqual(newest.reverse());
  });

  test('a summary is small, whatever its task holds', async () => {
    const goal = `${'g'.repeat(199)}🙂${'h'.repeat(2000)}`;
    const task = await api.run({ agent: 'relay', goal, input: { capability: 'echo', input: 'x'.repeat(9000) } });
    const { task_id, session_id, created_at, updated_at } = task;
    const summary: TaskSummary = {
      ...{ task_id, root_id: task_id, session_id, created_at, updated_at, parent_id: null, name: null, team: null },
      ...{ owner: 'admin', executor: 'relay', state: 'completed', reason: null, child_count: 1 },
      ...{ capability: null, agent: 'relay' },
      goal: `${'g'.repeat(199)}…`,
    };
    expect(await client.summaries({ q: task_id })).toEqual({ items: [summary], next_cursor: null });
  });
});

describe('a tree', () => {
  test('is read from any of its tasks, and its events go on from there with none missed or repeated', async () => {
    const root = await api.submit({ capability: 'journey', session_id: 'journeys' });
    await mesh.marked(root, 'midway');
    const early = await api.reaches(await api.child(root, 'early'), 'accepted');
    // The session's count moves on without this tree.
    await api.submit({ capability: 'echo', session_id: 'journeys' });
    const { items, after, next_cursor } = await client.tree(early.task_id);
    const { agent_id, started_at, ended_at } = early.runs[0] ?? {};
    expect([next_cursor, ...items]).toMatchObject([
      null,
      { task_id: root.task_id, parent_id: null, state: 'running', runs: [{ outcome: null, ended_at: null }] },
      { task_id: early.task_id, parent_id: root.task_id, name: 'early', executor: 'echo', state: 'accepted' },
    ]);
    expect(items[1]?.runs).toEqual([
      { number: 1, cause: 'initial', outcome: 'submitted', agent_id, started_at, ended_at },
    ]);
    expect((await api.task(root)).usage?.running_since).toEqual(expect.any(String));

    await mesh.open(root);
    expect((await api.settled(root)).usage).not.toHaveProperty('running_since');
    const all = await api.events(root);
    const later = await (await api.stream(`/v1/tasks/${root.task_id}/events?after=${after}`)).rest();
    const before = all.slice(0, -later.length);
    expect([...before, ...later]).toEqual(all);
    const states = new Map(before.flatMap((event) => ('state' in event ? [[event.task_id, event.state]] : [])));
    expect([...states]).toEqual(items.map(({ task_id, state }) => [task_id, state]));
    expect(typesOf(later, early)).toEqual([]);
  });

  test('of 10,000 is one page, though no message of the broker holds it, and a larger one has more', async () => {
    const { task_id, children } = await api.run({ capability: 'relay', input: { capability: 'echo' } });
    // Copies of its child, as running so many would take a long time.
    const grow = (count: number) =>
      mesh.inRedis(async (redis) => {
        const [key = ''] = await redis.keys(`*:tree:${task_id}`);
        const child = (await redis.hget(key, 'task-1')) ?? '';
        const copies = range(2, count).flatMap((n) => [
          `task-${n}`,
          child.replace(children[0] ?? '', `${task_id}-${n}`),
        ]);
        await redis.hset(key, [
          ...copies,
          'tally',
          JSON.stringify({ children: count, questions: 0, open_questions: 0 }),
        ]);
      });
    const ids = [task_id, ...range(1, 10_000).map((n) => `${task_id}-${n}`)];
    await grow(9999);
    const whole = await api.get<TreePage>(`/v1/tasks/${task_id}/tree`);
    expect(JSON.stringify(whole).length).toBeGreaterThan(2 << 20);
    expect([idsOf(whole.items).join(), whole.next_cursor]).toEqual([ids.slice(0, -1).join(), null]);
    await grow(10_000);
    const first = await client.tree(task_id);
    const rest = await client.tree(task_id, { cursor: first.next_cursor ?? '' });
    expect([idsOf([...first.items, ...rest.items]).join(), rest.next_cursor]).toEqual([ids.join(), null]);
  });
});

describe('cancel', () => {
  test('cancel: a tree ends whole, whether its tasks are queued, deaf, asking or delegating', async () => {
    const root = await api.submit({ capability: 'top' });
    const asking = await api.reaches(await api.child(root, 'asking'), 'input_required');
    await Promise.all([mesh.marked(root, 'deaf'), mesh.marked(root, 'bred', 3)]);
    expect((await api.child(root, 'queued')).state).toBe('queued');

    expect(await api.move(root, 'cancel')).toMatchObject({ state: 'canceled', reason: { code: 'canceled' } });
    const tree = await api.list({ root_id: root.task_id });
    const names = ['middle', 'queued', 'deaf', 'asking', 'delegating', 'offspring-0'];
    expect(tree.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
    expect(tree.filter(({ state, questions }) => state !== 'canceled' || questions.length > 0)).toEqual([]);

    await mesh.marked(root, 'aborted');
    await mesh.open(root);
    await mesh.marked(root, 'returned');
    const body = { question_id: asking.questions[0]?.question_id, answer: 3 };
    for (const { task_id } of [asking, root]) {
      const late = await api.send<Problem>('POST', `/v1/tasks/${task_id}/answer`, { body });
      expect(late).toMatchObject({ status: 409, body: { detail: expect.stringContaining('canceled') } });
    }

    // The same worker runs this, so whatever the canceled runs have sent arrives before it ends.
    const next = await api.run({ capability: 'echo', session_id: root.session_id });
    const summary = (tasks: Task[]) => tasks.map((task) => [task.task_id, task.state, task.output, runsOf(task)]);
    expect(summary(await api.list({ root_id: root.task_id }))).toEqual(summary(tree));
    expect(runsOf(await api.child(root, 'deaf'))).toEqual(['initial:canceled']);
    expect(await mesh.marks(root, 'late step')).toEqual([]);
    const stream = await api.stream(`${sessionPath(root.session_id)}/events`);
    await stream.through(is(root, 'task.canceled'));
    expect((await stream.through(is(next, 'task.queued'))).length).toBe(1);
    await stream.close();
  });

  test('canceling a child ends its descendants, and its parent is told and goes on', async () => {
    const root = await api.submit({ capability: 'guardian' });
    const asking = await api.reaches(await api.child(root, 'part'), 'input_required');
    await api.move(await api.child(root, 'ward'), 'cancel');
    expect((await api.task(asking)).state).toBe('canceled');
    const result = { state: 'canceled', reason: { code: 'canceled' } };
    expect(await api.settled(root)).toMatchObject({ state: 'completed', output: { result } });
  });

  test('a cancel that is larger than a NATS message reaches every child, and every reader', async () => {
    const count = 4000;
    const root = await api.submit({ capability: 'crowd', input: count });
    await api.reaches(root, 'waiting');
    const live = await api.stream(`/v1/tasks/${root.task_id}/events`);
    await live.through(is(root, 'task.waiting'));

    expect((await api.move(root, 'cancel')).children).toHaveLength(count);
    const events = await live.rest();
    expect(JSON.stringify(events).length).toBeGreaterThan(1 << 20);
    expect(events.filter(({ type }) => type === 'task.canceled')).toHaveLength(count + 1);
    expect(await api.list({ root_id: root.task_id, state: 'canceled' })).toHaveLength(count + 1);
  });

  test('race: cancel meets completion 1,000 times from two gateways, and all agree on one final state', async () => {
    const other = (await mesh.serve('gateway')).api;
    const starters = new Map<string, () => void>();
    const hold = (taskId: string) => new Promise<void>((resolve) => starters.set(taskId, resolve));

    /** The cancels go from a little before the agent returns to a little after. The two extremes are certain. */
    async function race(url: string, session_id: string, nth: number) {
      const task = await api.submit({ capability: 'racer', input: url, session_id });
      const finish = await until('the agent is at the start', () => starters.get(task.task_id));
      if (nth > 0) setTimeout(finish, Math.max(0, 20 - nth));
      await (nth === 99 ? api.settled(task) : delay(Math.max(0, (nth % 50) - 20)));
      const cancel = (gateway: Api) => gateway.send<Task | Problem>('POST', `/v1/tasks/${task.task_id}/cancel`);
      const replies = await Promise.all([cancel(api), cancel(other)]);
      finish();
      return { task, replies };
    }

    async function lane(url: string, session_id: string) {
      const live = await other.stream(`${sessionPath(session_id)}/events`);
      const races = [];
      for (const nth of range(0, 99)) races.push(await race(url, session_id, nth));
      const last = await api.run({ capability: 'echo', session_id });
      const events = await live.through(is(last, 'task.completed'));
      await live.close();
      expect(textsOf(events)).not.toContain('late');

      const stored = new Map((await api.list({ session_id })).map((task) => [task.task_id, task]));
      return races.map(({ task, replies }) => {
        const { state, output, runs } = stored.get(task.task_id) as Task;
        const won = state === 'completed';
        expect({
          state,
          result: output?.result,
          outcomes: runs.map(({ outcome }) => outcome),
          replies: replies.map(({ body }) => ('code' in body ? body.code : body.state)),
          events: typesOf(events, task).filter((type, i, all) => type !== 'output' || i === all.length - 1),
        }).toEqual({
          state: won ? 'completed' : 'canceled',
          result: won ? 'finished' : undefined,
          outcomes: [won ? 'submitted' : 'canceled'],
          replies: won ? ['forbidden_move', 'forbidden_move'] : ['canceled', 'canceled'],
          events: ['task.queued', 'task.running'].concat(
            won ? ['task.submitted', 'task.completed'] : ['run.ended', 'task.canceled'],
          ),
        });
        return state;
      });
    }

    const lanes = await withOutsideService(hold, (url) => Promise.all(range(1, 10).map((n) => lane(url, `race-${n}`))));
    expect(lanes.flat()).toHaveLength(1000);
    expect(new Set(lanes.flat())).toEqual(new Set(['completed', 'canceled']));
  });
});

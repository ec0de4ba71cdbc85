import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { range } from '#contracts';
import { createClient, HandbrainError, type Client, type SessionEvent } from '#sdk';
import { FaultyProxy } from '../fixtures/cli/proxy.js';
import { CHECKOUT, Project, until, type Up } from '../support/up.js';

const wait = '100s';

let project: Project;
let up: Up;
let proxy: FaultyProxy;
/** Goes through the proxy, while `up.client` does not. */
let client: Client;

beforeAll(async () => {
  project = await Project.create();
  up = await project.up(['agents.mjs', 'transports.yaml'].map((name) => join(CHECKOUT, 'test/fixtures/cli', name)));
});
afterAll(() => project.remove());
beforeEach(async () => {
  proxy = await FaultyProxy.to(up.url);
  client = createClient({ url: proxy.url, token: up.token });
});
afterEach(() => proxy.close());

async function collect(events: AsyncIterable<SessionEvent>, each?: (event: SessionEvent) => unknown) {
  const all: SessionEvent[] = [];
  for await (const event of events) {
    all.push(event);
    await each?.(event);
  }
  return all;
}

/** The mesh acts on the next requests, but their responses never arrive. */
function loseResponses(count: number) {
  const last = proxy.cuts + count;
  proxy.cutAt = () => (proxy.cuts < last ? 0 : undefined);
}

test('a stream that is cut every few events, in the middle of one, gives each event once and in order', async () => {
  let budget = 0;
  proxy.cutAt = ({ length }) => {
    budget += length;
    // More than the last event, which carries the task.
    if (budget < 4500) return undefined;
    const passed = length - (budget - 4500);
    budget = 0;
    return passed;
  };
  const lines = range(1, 30).map((n) => `第 ${n} 行`);
  const { task_id } = await up.client.submit({ capability: 'talk', input: lines });
  const events = await collect(client.watch(task_id), async (event) => {
    if (event.type === 'question.asked') await up.client.answer(task_id, event.question_id, true);
  });

  expect(proxy.cuts).toBeGreaterThan(3);
  const texts = events.flatMap((event) => (event.type === 'output' ? [event.text] : []));
  expect(texts).toEqual(['before', 'after'].flatMap((when) => lines.map((line) => `${when} ${line}`)));
  const ids = (all: SessionEvent[]) => all.map(({ message_id }) => message_id);
  expect(ids(events)).toEqual(ids(await collect(up.client.watch(task_id))));
  expect(events.at(-1)).toMatchObject({ task: { state: 'completed' } });
  expect(await collect(client.watch(task_id, { after: events.at(-1)?.cursor }))).toEqual([]);
});

test("a session's reader gets what happened while it was cut off, and stops when aborted", async () => {
  const session_id = '会话/1?#';
  const say = (input: string) => up.client.submit({ capability: 'echo', input, session_id }, { wait });
  const tasks = [await say('one')];
  const completed: string[] = [];
  const connected: boolean[] = [];
  const stop = new AbortController();
  const events = client.events(session_id, { signal: stop.signal, onConnection: (now) => connected.push(now) });

  const reading = collect(events, async (event) => {
    if (event.type !== 'task.completed') return;
    completed.push(event.task_id);
    if (completed.length === 1) {
      proxy.cutAll();
      tasks.push(await say('two'), await say('three'));
    }
    if (completed.length === 3) stop.abort(new Error('Enough'));
  });
  await expect(reading).rejects.toThrow('Enough');
  expect(completed).toEqual(tasks.map(({ task_id }) => task_id));
  expect(connected).toEqual([false, true]);
  expect((await client.session(session_id)).history.map(({ result }) => result)).toEqual(['one', 'two', 'three']);
});

test('lost responses create one task, and rework it once', async () => {
  loseResponses(3);
  const { task_id } = await client.submit({ capability: 'draft', session_id: 'lossy' }, { wait });
  expect((await up.client.list({ session_id: 'lossy' })).items).toMatchObject([{ task_id, state: 'completed' }]);

  loseResponses(3);
  await client.rework(task_id, 'second draft');
  const task = await client.get(task_id, { wait });
  expect(proxy.cuts).toBe(6);
  expect(task).toMatchObject({ output: { result: 'second draft' }, runs: [{ cause: 'initial' }, { cause: 'rework' }] });
  expect((await client.package(task_id, { version: 1 })).payload.result).toBe('first draft');

  loseResponses(1);
  expect(await client.accept(task_id)).toMatchObject({ state: 'archived' });
});

test('a wait ends at a question deep in the tree, and an answer whose response is lost succeeds', async () => {
  const input = [{ capability: 'ask', input: { question: 'Which?' } }];
  const { task_id, children } = await client.submit({ capability: 'lead', input }, { wait: '3d' });
  const { questions } = await client.get(children[0] ?? '');
  loseResponses(1);
  await client.answer(task_id, questions[0]?.question_id ?? '', 'this');
  expect(await client.get(task_id, { wait })).toMatchObject({ output: { result: ['this'] } });
});

test('any text can be an idempotency key', async () => {
  const submit = async (idempotency_key: string) =>
    (await client.submit({ capability: 'echo' }, { idempotency_key })).task_id;
  const ids = await Promise.all(['订单 1', '订单 1', '订单 2', 'a', 'a ', 'a\n'].map(submit));
  expect(ids[1]).toBe(ids[0]);
  expect(new Set(ids).size).toBe(5);
});

test('a refusal carries its status, code and cause', async () => {
  const refusal: unknown = await client.submit({ capability: 'juggle' }).catch((error: unknown) => error);
  expect(refusal).toBeInstanceOf(HandbrainError);
  expect(refusal).toMatchObject({ status: 422, code: 'unknown_capability', message: expect.stringMatching('juggle') });
  await expect(collect(client.watch('../agents'))).rejects.toMatchObject({ status: 404, code: 'not_found' });
  await expect(createClient({ url: up.url, token: 'wrong' }).agents()).rejects.toMatchObject({ code: 'unauthorized' });
});

describe('run', () => {
  /** The kinds of request made so far. */
  function requests(taskId: string) {
    const all = proxy.requests.map(({ line, headers }) => {
      const general = line.replace(taskId, 'ID').replace(/wait=\w+/, 'wait');
      return headers.accept === 'text/event-stream' ? `${general} as a stream` : general;
    });
    return [...new Set(all)].sort();
  }
  const search = ['input', 'auth'].map((kind) => `GET /v1/tasks?root_id=ID&state=${kind}_required&limit=500`);

  test.each<[string | undefined, string[]]>([
    [undefined, ['POST /v1/tasks as a stream']],
    ['plain', ['GET /v1/teams/plain', 'POST /v1/tasks as a stream']],
    ['S1', ['GET /v1/teams/S1', 'POST /v1/tasks?wait', 'GET /v1/tasks/ID?wait', ...search]],
    ['S2', ['GET /v1/teams/S2', 'POST /v1/tasks as a stream']],
    ['S3', ['GET /v1/teams/S3', 'POST /v1/tasks', 'GET /v1/tasks/ID', ...search]],
    ['S4', ['GET /v1/teams/S4', 'POST /v1/tasks', 'GET /v1/tasks/ID/events as a stream']],
  ])('with the team %s it makes its own kind of requests, and tells of a deep question once', async (team, kinds) => {
    const told: string[] = [];
    const task = await client.run(
      { team, capability: 'lead', input: [{ capability: 'ask', input: { question: 'Which?' } }] },
      {
        onStart: (taskId) => told.push(taskId),
        onQuestion: ({ question_id, question }) => {
          told.push(question);
          return up.client.answer(told[0] ?? '', question_id, 'this');
        },
      },
    );
    expect(task).toMatchObject({ state: 'completed', output: { result: ['this'] } });
    expect(told).toEqual([task.task_id, 'Which?']);
    expect(requests(task.task_id)).toEqual(kinds.sort());
  });

  test('a stream in the submitting request resumes under the same key, and gives each event once', async () => {
    loseResponses(1);
    const events: SessionEvent[] = [];
    const { task_id } = await client.run(
      { capability: 'talk', input: ['a'], session_id: 'broken' },
      {
        onEvent: (event) => events.push(event),
        onQuestion: ({ question_id }) => {
          proxy.cutAll();
          return up.client.answer(events[0]?.task_id ?? '', question_id, true);
        },
      },
    );
    expect(events).toEqual(await collect(up.client.watch(task_id)));
    expect((await up.client.list({ session_id: 'broken' })).items).toHaveLength(1);
    expect(requests(task_id)).toEqual(['POST /v1/tasks as a stream']);
    expect(new Set(proxy.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
    const cursors = proxy.requests.map(({ headers }) => headers['last-event-id']);
    expect(cursors).toEqual([undefined, undefined, expect.stringMatching(/^\d/)]);
  });

  test('a wait outlasts the time for retries, and resolves to a task that did not succeed', async () => {
    const connected: boolean[] = [];
    const hasty = createClient({ url: proxy.url, token: up.token, retry_for: '0s' });
    const spec = { team: 'S1', capability: 'idle', session_id: 'outlasting' };
    const running = hasty.run(spec, { onConnection: (now) => connected.push(now) });
    const { task_id } = await until(
      'it exists',
      async () => (await up.client.list({ session_id: 'outlasting' })).items[0],
    );
    loseResponses(2);
    await up.client.cancel(task_id);
    expect(await running).toMatchObject({ task_id, state: 'canceled' });
    expect(connected).toEqual([false, true]);
  });

  test('an unknown team is refused by the mesh, which names the nearest', async () => {
    await expect(client.run({ team: 'plane' })).rejects.toMatchObject({
      code: 'unknown_team',
      message: expect.stringContaining('"plain"'),
    });
  });

  test("up applied the file's transports and rates, and the agent is told its team's transport", async () => {
    const internal = { channel_key: 'session', persistent: true };
    const transport = { human: 'S4', capability: 'S3', collaboration: 'S2', internal };
    expect(await client.team('S4')).toEqual({ team: { name: 'S4', leader: 'clerk' }, transport });
    const task = await client.run({ team: 'S4', capability: 'transport' });
    expect([task.transport, task.output?.result]).toEqual([transport, transport]);
    expect(await client.rates()).toEqual({ rates: [{ user: 'nobody', limit: 1, per: '1h' }] });
  });
});

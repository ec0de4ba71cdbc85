import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { range, type Session, type SessionEvent, type Task } from '#contracts';
import { runsOf, sessionPath, type Api } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { is, Stream, textsOf, typesOf } from '../support/stream.js';
import { until } from '../support/up.js';

const mesh = new Mesh();
let api: Api;

beforeAll(async () => {
  await mesh.start('basic', 'streams');
  api = mesh.api;
});
afterAll(() => mesh.remove());

const numbers = (from: number, to: number) => range(from, to).map(String);
const says = (text: string) => (event: SessionEvent) => event.type === 'output' && event.text === text;
const taskEvents = ({ task_id }: Task) => `/v1/tasks/${task_id}/events`;
const sessionEvents = ({ session_id }: Pick<Task, 'session_id'>) => `${sessionPath(session_id)}/events`;

/** Reads an endless stream as far as the task's completion. */
async function readThrough(task: Task, path: string, lastEventId?: string) {
  const stream = await api.stream(path, lastEventId);
  return stream.through(is(task, 'task.completed')).finally(() => stream.close());
}

describe('S2, a stream within one request', () => {
  const submit = async (body: object) =>
    new Stream(await api.fetch('POST', '/v1/tasks', { body, headers: { accept: 'text/event-stream' } }));

  test.concurrent("gives its tree's events live, and ends with the task", async () => {
    const stream = await submit({
      capability: 'relay',
      input: { capability: 'counter', input: { to: 3, stops: [2] } },
    });
    expect(stream.response.headers.get('content-type')).toBe('text/event-stream');
    const early = await stream.through(says('2'));
    const root = await api.get(stream.response.headers.get('location') ?? '');
    await mesh.open(root, '2');
    const events = [...early, ...(await stream.rest())];

    const child = await api.child(root, 'part');
    expect(textsOf(events)).toEqual(numbers(1, 3));
    expect(events.find(is(child, 'task.queued'))).toMatchObject({ parent_id: root.task_id, name: 'part' });
    expect(events.find(says('1'))).toMatchObject({
      task_id: child.task_id,
      run_id: child.runs[0]?.run_id,
      turn_id: expect.any(String),
    });
    expect(new Set(events.map(({ message_id }) => message_id)).size).toBe(events.length);
    expect(events.at(-1)).toMatchObject({ type: 'task.completed', task: await api.task(root) });
    expect(await api.events(root)).toEqual(events);
  });

  test.concurrent('stays open through a question', async () => {
    const stream = await submit({ capability: 'asker' });
    const asked = (await stream.through(({ type }) => type === 'question.asked')).at(-1);
    expect(asked).toMatchObject({ question: 'How many?', schema: { type: 'integer' } });
    const task = await api.answer(await api.task({ task_id: asked?.task_id ?? '' }), 4);
    const rest = await stream.rest();
    expect(rest.find(is(task, 'question.answered'))).toMatchObject({ by: 'admin' });
    expect(rest.at(-1)).toMatchObject({ task: { output: { result: 4 } } });
  });

  test.concurrent('closing it does nothing to the task', async () => {
    const stream = await submit({ capability: 'counter', input: { to: 2, stops: [1] } });
    await stream.through(says('1'));
    await stream.close();
    const task = await api.get(stream.response.headers.get('location') ?? '');
    await mesh.open(task, '1');
    expect(runsOf(await api.settled(task))).toEqual(['initial:submitted']);
  });

  test.concurrent('output stays text, whatever it looks like', async () => {
    const input = ['a\n\nid: 9\ndata: {}\n\n', '\r\n: keep-alive', '', '你好 👋\u2028\u0000'];
    expect(textsOf(await (await submit({ capability: 'parrot', input })).rest())).toEqual(input);
  });
});

describe('S4, a durable channel', () => {
  test.concurrent('a reader gets exactly what follows its cursor, wherever that is', async () => {
    const task = await api.run({ capability: 'relay', input: { capability: 'counter', input: { to: 5 } } });
    const [ofTask, ofSession] = [await api.events(task), await readThrough(task, sessionEvents(task))];
    expect(ofTask).toMatchObject(ofSession);
    for (const [i, { cursor }] of ofSession.slice(0, -1).entries()) {
      expect(await (await api.stream(taskEvents(task), cursor)).rest()).toEqual(ofTask.slice(i + 1));
      expect(await readThrough(task, `${sessionEvents(task)}?after=${cursor}`)).toEqual(ofSession.slice(i + 1));
    }
    expect((await api.send('GET', `${taskEvents(task)}?after=${ofTask.at(-1)?.cursor ?? ''}`)).status).toBe(204);
  });

  test.concurrent('a reader that keeps reconnecting during a flood misses nothing and repeats nothing', async () => {
    const task = await api.submit({ capability: 'counter', input: { to: 3000, stops: [1000, 2000] } });
    const events: SessionEvent[] = [];
    for (const hundreds of range(1, 30)) {
      const stream = await api.stream(taskEvents(task), events.at(-1)?.cursor);
      await mesh.open(task, String(hundreds * 100));
      events.push(...(await stream.through(says(String(hundreds * 100)))));
      await stream.close();
    }
    expect(textsOf(events)).toEqual(numbers(1, 3000));
  });

  test.concurrent('readers of one session see the same order, and a task stream only its own tree', async () => {
    const session_id = 'shared';
    const readers = await Promise.all([1, 2].map(() => api.stream(sessionEvents({ session_id }))));
    const tasks = await Promise.all(
      [1, 2, 3].map(() => api.run({ capability: 'counter', input: { to: 50 }, session_id })),
    );
    const last = await api.run({ capability: 'echo', session_id });
    const [one = [], other] = await Promise.all(readers.map((reader) => reader.through(is(last, 'task.completed'))));
    await Promise.all(readers.map((reader) => reader.close()));

    expect(other).toEqual(one);
    expect(await readThrough(last, sessionEvents(last))).toEqual(one);
    for (const task of tasks) {
      expect(await api.events(task)).toMatchObject(one.filter(({ task_id }) => task_id === task.task_id));
    }
  });

  test.concurrent('a cursor that is not of this session gets a gap, and then all events', async () => {
    const [task, stranger] = await Promise.all([api.run({ capability: 'echo' }), api.run({ capability: 'echo' })]);
    const all = await readThrough(task, sessionEvents(task));
    for (const cursor of [(await api.events(stranger))[1]?.cursor, 'nonsense']) {
      expect(await readThrough(task, sessionEvents(task), cursor)).toMatchObject([{ type: 'gap' }, ...all]);
    }
  });

  test.concurrent('any text is a session id, and none hears another', async () => {
    const ids = [
      'a',
      'A',
      'a/b',
      'a%2Fb',
      'a/events',
      'a b',
      ' a',
      'a.b',
      'a.*',
      'a.>',
      '*',
      '>',
      'a?b#c',
      '{a}',
      'a\nb',
    ];
    const tasks = await Promise.all(
      [...ids, '会话', '👩‍🔬', '会'.repeat(256), '👋'.repeat(256)].map((id) =>
        api.run({ capability: 'parrot', input: [id], session_id: id }),
      ),
    );
    for (const task of tasks) {
      const [session_id] = task.input as [string];
      const history = [{ task_id: task.task_id }];
      expect(await api.get<Session>(sessionPath(session_id))).toMatchObject({ session_id, history });
      expect(await api.list({ session_id })).toMatchObject(history);
      expect(textsOf(await readThrough(task, sessionEvents({ session_id })))).toEqual([session_id]);
    }
  });
});

describe('resume', () => {
  test('resume: a reader whose gateway is killed at event 30 gets 31 to 100 from another, once and in order', async () => {
    const doomed = await mesh.serve('gateway');
    const task = await doomed.api.submit({ capability: 'counter', input: { to: 100, stops: [30, 60] } });
    const stream = await doomed.api.stream(sessionEvents(task));
    const before = await stream.through(says('30'));
    await doomed.stop('SIGKILL');
    await expect(stream.rest()).rejects.toThrow();

    // The first half of the rest happens while the reader is away, and the second while it listens.
    await mesh.open(task, '30');
    const witness = await api.stream(taskEvents(task));
    await witness.through(says('60'));
    await witness.close();
    const resumed = await api.stream(sessionEvents(task), before.at(-1)?.cursor);
    await mesh.open(task, '60');
    const after = await resumed.through(is(task, 'task.completed'));
    await resumed.close();

    expect(textsOf(before)).toEqual(numbers(1, 30));
    expect(textsOf(after)).toEqual(numbers(31, 100));
    expect([...before, ...after]).toEqual(await readThrough(task, sessionEvents(task)));
  });

  test('resume: a cursor older than retention gets a gap first, and then the facts', async () => {
    const task = await api.run({ capability: 'counter', input: { to: 100 } });
    const cursor = (await api.events(task)).find(says('30'))?.cursor;
    await mesh.runtime.stop();
    await mesh.serve('runtime', { HANDBRAIN_OUTPUT_RETENTION: '200ms' });

    const events = await until('the output has expired', async () => {
      const read = await readThrough(task, sessionEvents(task), cursor);
      return textsOf(read).length === 0 && read;
    });
    expect(events.map(({ type }) => type)).toEqual(['gap', 'task.submitted', 'task.completed']);
    expect(await readThrough(task, sessionEvents(task), events[0]?.cursor)).toEqual(events.slice(1));
    const facts = ['task.queued', 'task.running', 'task.submitted', 'task.completed'];
    expect(typesOf(await api.events(task), task)).toEqual(facts);
  });
});

import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { MAX_VALUE_BYTES, type Page, type Problem, type Session, type Task, type TaskLog } from '#contracts';
import { runsOf, sessionPath, type Api } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { textsOf } from '../support/stream.js';
import { until } from '../support/up.js';

const AGENTS = ['basic', 'replay'];
const mesh = new Mesh();
let api: Api;

beforeAll(async () => {
  await mesh.start(...AGENTS);
  api = mesh.api;
});
afterAll(() => mesh.remove());

const details = async (task: Task, what: string) => (await mesh.marks(task, what)).map(({ detail }) => detail);

describe('turns', () => {
  test.concurrent('a run that waits for a child, a timer or a person holds no slot', async () => {
    const environment = 'one-slot';
    await mesh.worker(['basic'], { environment, concurrency: 1 });
    const nested = {
      capability: 'relay',
      input: { capability: 'relay', input: { capability: 'echo', input: 'deep' } },
    };
    expect((await api.run({ capability: 'relay', input: nested, environment })).output?.result).toBe('deep');

    await api.reaches(await api.submit({ capability: 'sleeper', input: '1h', environment }), 'waiting');
    expect((await api.run({ capability: 'sleeper', input: '1ms', environment })).state).toBe('completed');

    await api.reaches(await api.submit({ capability: 'asker', environment }), 'input_required');
    await api.reaches(await api.submit({ capability: 'asker', environment }), 'input_required');
  });

  test.concurrent('sleep ends the turn, and the same run goes on when it is due', async () => {
    const task = await api.run({ capability: 'sleeper', input: '700ms' });
    expect(runsOf(task)).toEqual(['initial:submitted']);
    expect((await mesh.marks(task)).map(({ what }) => what)).toEqual(['before', 'after']);
    const events = await api.events(task);
    const [first, second] = events.filter(({ type }) => type === 'task.running');
    expect(events.find(({ type }) => type === 'task.waiting')).toMatchObject({ reason: { code: 'sleep' } });
    expect(second?.turn_id).not.toBe(first?.turn_id);
    expect(Date.parse(second?.timestamp ?? '') - Date.parse(first?.timestamp ?? '')).toBeGreaterThanOrEqual(700);
  });

  test.concurrent('ask pauses the run, and only answers that meet their schemas resume it', async () => {
    const task = await api.reaches(await api.submit({ capability: 'surveyor' }), 'input_required');
    expect(runsOf(task)).toEqual(['initial:paused']);
    expect(task.questions).toMatchObject([
      { question: 'Which colour?', schema: { enum: ['red', 'green'] } },
      { question: 'Which size?', schema: { required: ['width'] } },
    ]);
    const answer = (nth: number, value: unknown) =>
      api.send<Problem>('POST', `/v1/tasks/${task.task_id}/answer`, {
        body: { question_id: task.questions[nth]?.question_id, answer: value },
      });

    expect(await answer(0, 'blue')).toMatchObject({ status: 422, body: { code: 'invalid_answer' } });
    expect((await answer(1, { width: 'wide' })).body.detail).toContain('width must be number');
    expect(await api.task(task)).toEqual(task);

    expect((await answer(1, { width: 2 })).status).toBe(200);
    expect((await answer(1, { width: 3 })).status).toBe(409);
    expect((await api.reaches(task, 'input_required')).questions).toEqual(task.questions.slice(0, 1));
    expect((await answer(0, 'red')).status).toBe(200);
    const done = await api.settled(task);
    expect(done).toMatchObject({ output: { result: ['red', { width: 2 }] }, questions: [] });
    expect(runsOf(done)).toEqual(['initial:paused', 'resume:paused', 'resume:submitted']);
  });
});

describe('replay', () => {
  test.concurrent('races resolve in their recorded order on another worker', async () => {
    const first = await mesh.worker(AGENTS, { environment: 'race' });
    const task = await api.submit({ capability: 'rival', environment: 'race' });
    const order = ['b', 'd', 'a', 'c'];
    for (const name of order) {
      await mesh.open(task, name);
      await mesh.marked(task, `got ${name}`);
    }
    await api.reaches(task, 'input_required');
    await first.stop();
    const { pid } = await mesh.worker(AGENTS, { environment: 'race' });
    expect((await api.settled(await api.answer(task, true))).output?.result).toEqual({ winner: 'b', order, pid });
  });

  test.concurrent('output is not emitted again, by another worker or by a resumed run', async () => {
    await mesh.worker(['basic'], { environment: 'talk' });
    const first = await mesh.worker(['replay'], { environment: 'talk' });
    const task = await api.reaches(await api.submit({ capability: 'talker', environment: 'talk' }), 'waiting');
    await first.stop();
    await first.start();
    await mesh.open(task);
    await api.answer(task, true);
    expect(textsOf(await api.events(task))).toEqual(['start', 'in a step', 'same', 'same', 'same', 'end']);
    expect(await mesh.marks(task, 'top')).toHaveLength(3);
  });

  test.concurrent('delegate gives its first resolution again, and each rework the next', async () => {
    const task = await api.settled(await api.answer(await api.submit({ capability: 'reviewer' }), true));
    expect(task.output?.result).toEqual([
      [1, null],
      [2, 'Shorter'],
      [3, 'Kinder'],
    ]);
    expect(await mesh.marks(task, 'stamp')).toHaveLength(3);
    const child = await api.child(task, 'part');
    expect(runsOf(child)).toEqual(['initial:submitted', 'rework:submitted', 'rework:submitted']);
    const old = await api.get(`/v1/tasks/${child.task_id}/package?version=2`);
    expect(old).toMatchObject({ origin_agent: 'stamp', target_agent: 'reviewer', payload: { result: 'Shorter' } });
  });

  test.concurrent("a step's error and value look the same the first time as on replay", async () => {
    const task = await api.settled(await api.answer(await api.submit({ capability: 'catcher' }), true));
    const seen = [{ name: 'RangeError', message: 'Out of stock', code: 'E_STOCK' }, 'string'];
    expect(await details(task, 'saw')).toEqual([seen, seen]);
    expect(await mesh.marks(task, 'lookup')).toHaveLength(1);
  });

  test.concurrent('a retry redoes steps that threw and children that failed, and successes stay', async () => {
    const failed = await api.run({ capability: 'mixed', stop_conditions: { max_retries: 1 } });
    expect(runsOf(failed)).toEqual(['initial:failed', 'retry:failed']);
    await mesh.open(failed);
    const task = await api.settled(await api.move(failed, 'retry'));

    expect(task.output?.result).toEqual(['good step', 'mended', 'good child', 'mended']);
    expect(await mesh.marks(task, 'good step')).toHaveLength(1);
    const keys = await details(task, 'bad step');
    expect(keys).toEqual([keys[0], keys[0], keys[0]]);
    expect(task.children).toHaveLength(2);
    expect(runsOf(await api.child(task, 'good child'))).toEqual(['initial:submitted']);
    expect(runsOf(await api.child(task, 'bad child'))).toEqual(['initial:failed', 'retry:failed', 'retry:submitted']);
  });

  test.concurrent('rework runs steps under new keys, and reuses an accepted child whose task is the same', async () => {
    const first = await api.run({ capability: 'rounds' });
    const task = await api.settled(await api.move(first, 'rework', { reason: 'Again' }));
    expect(task.output).toMatchObject({ result: 'Again', version: 2 });
    expect(new Set(await details(task, 'step')).size).toBe(2);
    expect(await mesh.marks(task, 'stamp')).toHaveLength(1);
    expect(task.children).toEqual([...first.children, expect.any(String)]);
  });

  test.concurrent('values near the limit pass whole through input, steps, children, output and answers', async () => {
    // Quotes grow with each further round of JSON, and Chinese takes three bytes for one character.
    const load = '"文\\'.repeat((MAX_VALUE_BYTES - 1024) / 7);
    const task = await api.settled(await api.answer(await api.submit({ capability: 'hauler', input: load }), load));
    expect(runsOf(task)).toEqual(['initial:paused', 'resume:submitted']);
    const result = await api.get<string>(`/v1/artifacts?ref=${String(task.output?.result)}`);
    expect(result === load).toBe(true);
    expect(textsOf(await api.events(task)).map((text) => text === load)).toEqual([true]);

    const keys: string[] = [];
    for (let cursor: string | null = '0'; cursor !== null;) {
      const page: TaskLog = await api.get(`/v1/tasks/${task.task_id}/log?cursor=${cursor}`);
      keys.push(...page.items.filter(({ value }) => value === load).map(({ key }) => key));
      cursor = page.next_cursor;
    }
    const names = ['carry-1', 'carry-2', 'carry-3', 'carry-4', 'carry-5', 'pause'];
    expect(keys).toEqual(names.map((name) => expect.stringContaining(name)));
  });
});

describe('sessions', () => {
  const visit = (session_id: string, input: string) => api.submit({ capability: 'diarist', session_id, input });
  const resultOf = async (task: Promise<Task>) => (await api.settled(await task)).output?.result;

  test.concurrent('a task sees the state and the latest history of its own session', async () => {
    for (const input of ['one', 'two', 'three']) await resultOf(visit('diary', input));
    expect(await resultOf(visit('another diary', 'alone'))).toEqual({ visits: 1, earlier: [] });
    expect((await api.get<Session>(sessionPath('diary'))).state).toEqual({ visits: 3, last: 'three' });
    const earlier = [
      ['two', 2],
      ['three', 3],
    ];
    expect(await resultOf(visit('diary', 'forget'))).toEqual({ visits: 4, earlier });

    const latest = await api.get<Session>(`${sessionPath('diary')}?limit=3`);
    expect(latest.state).toEqual({ visits: 4 });
    expect(latest.history.map(({ input }) => input)).toEqual(['two', 'three', 'forget']);
    const before = await api.get<Session>(`${sessionPath('diary')}?limit=3&cursor=${latest.next_cursor ?? ''}`);
    expect(before).toMatchObject({ history: [{ input: 'one', result: { visits: 1 } }], next_cursor: null });
  });

  test.concurrent('replay reads what was read the first time, and writes nothing again', async () => {
    const paused = await api.reaches(await visit('overtaken', 'pause'), 'input_required');
    expect(await resultOf(visit('overtaken', 'later'))).toEqual({ visits: 2, earlier: [['pause', null]] });
    expect(await resultOf(api.answer(paused, true))).toEqual({ visits: 1, earlier: [] });
    expect((await api.get<Session>(sessionPath('overtaken'))).state).toEqual({ visits: 2, last: 'later' });
  });
});

describe.each(['zod', 'shorthand'])('a %s schema', (capability) => {
  test.concurrent('lets good values through', async () => {
    expect((await api.run({ capability, input: { text: 'ab' } })).output?.result).toEqual({ text: 'abab' });
  });

  test.concurrent('rejects a bad input without a run, and names the field', async () => {
    const task = await api.run({ capability, input: { text: 1 } });
    expect(task).toMatchObject({
      state: 'rejected',
      runs: [],
      reason: { message: expect.stringMatching(/input\/text.*string/) },
    });
  });

  test.concurrent('fails a run whose result is bad, and names the field', async () => {
    const task = await api.run({ capability, input: { text: 'break' }, stop_conditions: { max_retries: 0 } });
    expect(task).toMatchObject({ output: null, runs: [{ error: expect.stringMatching(/result\/text.*string/) }] });
  });

  test.concurrent('is published as JSON Schema', async () => {
    const schema = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };
    const { items } = await api.get<{ items: { agent_id: string }[] }>('/v1/agents');
    expect(items.find(({ agent_id }) => agent_id === capability)).toMatchObject({
      capabilities: [{ name: capability, input_schema: schema, output_schema: schema }],
    });
  });
});

describe('misuse of ctx fails the task at once, and says what is wrong', () => {
  test.concurrent.each([
    ['a step without a name', /step's name must be text/],
    ['a step without a function', /"fetch".*function/],
    ['a call inside a step', /inside a step.*"outer" calls sleep/],
    ['a value that is not JSON', /step "count" cannot be stored as JSON/],
    ['a value that is too large', /step "load" is 9437186 bytes.*limit is 8388608/],
    ['a child for nobody', /"part" must name a capability, an agent or a team/],
    ['an unknown field of a child', /unknown field "inputs"/],
    ['a child that waits for itself', /"part" would wait for itself/],
    ['accepting a failed child', /is failed. Only a submitted task can be accepted/],
    ['rework without a reason', /reason for rework must be text/],
    ['a question that is only text', /"size" takes only these options: { question,/],
    ['no question', /question must be text/],
    ['an unknown type in a schema', /type of "size" is "int"/],
    ['a duration that is none', /"a while" is not a duration/],
    ['too much session state', /session's state is \d+ bytes/],
    ['a history without end', /limit of a history/],
    ['no context package', /must return a context package/],
    ['a confidence above 1', /confidence must not be greater than 1/],
    ['a result that is too large', /context package is \d+ bytes/],
  ])('%s', async (input, error) => {
    const { state, runs } = await api.run({ capability: 'misuser', input });
    expect([state, ...runs.map((run) => run.error)]).toEqual(['failed', expect.stringMatching(error)]);
  });
});

test("thousands of waiting runs do not grow a worker's heap", async () => {
  const environment = 'memory';
  await mesh.worker(['memory'], { environment, env: { NODE_OPTIONS: '--expose-gc' } });
  const weigh = async () =>
    (await api.run({ capability: 'scales', environment })).output?.result as Record<'heap' | 'made' | 'kept', number>;
  const park = async (count: number, wait: string) => {
    const { root_id } = await api.submit({ capability: 'keeper', input: { count, wait }, environment });
    const state = wait === 'ask' ? 'input_required' : 'waiting';
    const parked = () => api.list({ root_id, state, agent: 'hoarder' });
    await api.reaches(await api.task({ task_id: root_id }), 'waiting');
    const queued = () => api.get<Page<Task>>(`/v1/tasks?root_id=${root_id}&state=queued&limit=1`);
    await until('none is queued', async () => (await queued()).items.length === 0);
    await until('all of them wait', async () => (await parked()).length === count);
  };

  await park(1100, 'sleep');
  const full = await weigh();
  await park(1500, 'sleep');
  await park(500, 'ask');
  const later = await weigh();

  expect(later.made).toBe(3100);
  expect(later.kept).toBeLessThanOrEqual(1000);
  // Each holds 80 kB, so keeping the last 2,000 would take 160 MB.
  expect(later.heap - full.heap).toBeLessThan(4_000_000);
});

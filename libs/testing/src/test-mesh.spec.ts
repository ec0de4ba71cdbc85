import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it, jest } from '@jest/globals';
import { HandbrainError, type Agent, type TeamFile } from '#sdk';
import { agent, gate, thrownBy } from './agents.spec.support.js';
import { createTestMesh } from './index.js';

const echo = agent('echo', (_, input) => input);

describe('the clock', () => {
  it('fires timers in order, each at its own time, and those that they set too', async () => {
    const sleeper = agent('sleeper', async (ctx, naps: string[]) => {
      for (const [i, nap] of naps.entries()) {
        await ctx.sleep(`nap-${i}`, nap);
        await ctx.emit(nap);
      }
    });
    const lead = agent('lead', (ctx) =>
      Promise.all([['1d', '25h'], ['2d']].map((input, i) => ctx.delegate(`${i}`, { agent: 'sleeper', input }))),
    );
    const mesh = createTestMesh({ agents: [lead, sleeper] });
    const { task_id, created_at } = await mesh.run({ agent: 'lead' });
    await mesh.advance('23h');
    expect(await mesh.output(task_id)).toEqual([]);
    await mesh.advance('3d');
    expect(await mesh.output(task_id)).toEqual(['1d', '2d', '25h']);
    const completed = (await mesh.events(task_id)).find(({ type }) => type === 'task.completed');
    expect(Date.parse(completed?.timestamp ?? '') - Date.parse(created_at)).toBe(49 * 3_600_000);
  });

  it('holds a retry until its pause is over', async () => {
    const flaky = agent('flaky', (ctx) => (ctx.run.number === 1 ? Promise.reject(new Error('Not yet')) : 'Now'));
    const mesh = createTestMesh({ agents: [flaky] });
    const { task_id, reason } = await mesh.run({ agent: 'flaky' });
    expect(reason).toEqual({ code: 'retry', message: 'Run 1 failed: Not yet' });
    await mesh.advance('1s');
    expect((await mesh.get(task_id)).output?.result).toBe('Now');
  });

  it("works under a test's own fake timers", async () => {
    jest.useFakeTimers();
    try {
      const mesh = createTestMesh({ agents: [agent('nap', (ctx) => ctx.sleep('nap', '1h'))] });
      const { task_id } = await mesh.run({ agent: 'nap' });
      await mesh.advance('1h');
      expect((await mesh.get(task_id)).state).toBe('completed');
    } finally {
      jest.useRealTimers();
    }
  });
});

describe('steps', () => {
  it('are waited for in real time', async () => {
    const mesh = createTestMesh({ agents: [agent('slow', (ctx) => ctx.step('io', () => delay(20, 'Read')))] });
    expect((await mesh.run({ agent: 'slow' })).output?.result).toBe('Read');
  });

  it('are left running when patience is over, keep their claim, and are aborted by a cancel', async () => {
    const { opened, open } = gate();
    const signals: AbortSignal[] = [];
    const stuck = agent('stuck', async (ctx) => {
      signals.push(ctx.signal);
      await ctx.step('first', () => opened);
      return ctx.step('second', () => 'Done');
    });
    const mesh = createTestMesh({ agents: [stuck], patience: '1ms' });
    const [kept, canceled] = [await mesh.submit({ agent: 'stuck' }), await mesh.submit({ agent: 'stuck' })];
    await mesh.advance('1h');
    expect((await mesh.get(kept.task_id)).state).toBe('running');
    await mesh.cancel(canceled.task_id);
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, true]);
    open();
    expect(await mesh.get(kept.task_id)).toMatchObject({
      output: { result: 'Done' },
      runs: [{ outcome: 'submitted' }],
    });
  });
});

it.each([
  [false, 1],
  [true, 3],
])('with replay: %s, calls a handler that waits twice %d times', async (replay, times) => {
  let calls = 0;
  const lead = agent('lead', async (ctx) => {
    calls += 1;
    await ctx.emit('Begun');
    for (const name of ['one', 'two']) await ctx.delegate(name, { agent: 'echo' });
    return calls;
  });
  const mesh = createTestMesh({ agents: [lead, echo], replay });
  const { task_id, output } = await mesh.run({ agent: 'lead' });
  expect([output?.result, await mesh.output(task_id)]).toEqual([times, ['Begun']]);
});

describe('dispatch', () => {
  function crowd(fields: Partial<Agent> = {}) {
    const { opened, open } = gate();
    const started: unknown[] = [];
    const worker = agent('worker', (ctx, input) => ctx.step('work', () => (started.push(input), opened)));
    return { started, open, worker: { ...worker, ...fields } };
  }

  it('keeps to max_concurrency', async () => {
    const { started, open, worker } = crowd({ max_concurrency: 2 });
    const mesh = createTestMesh({ agents: [worker], patience: '1ms' });
    for (const input of [1, 2, 3]) await mesh.submit({ agent: 'worker', input });
    expect(started).toEqual([1, 2]);
    open();
    expect((await mesh.list({ state: 'completed' })).items.map(({ input }) => input)).toEqual([3, 2, 1]);
  });

  it.each([{ session_id: 'talk' }, { team: 'by-user' }])('takes roots with %j one at a time', async (spec) => {
    const { started, open, worker } = crowd();
    const team: TeamFile = { team: { name: 'by-user' }, transport: { internal: { channel_key: 'user' } } };
    const mesh = createTestMesh({ agents: [worker], teams: [team], patience: '1ms' });
    for (const input of [1, 2]) await mesh.submit({ agent: 'worker', input, ...spec });
    expect(started).toEqual([1]);
    open();
    expect((await mesh.list({ state: 'completed' })).items).toHaveLength(2);
  });

  it('makes offers, and passes on one that is declined', async () => {
    const bidder = (agent_id: string): Agent => ({
      agent_id,
      capabilities: [
        {
          name: 'work',
          evaluate: ({ input }) => ({ decision: input === agent_id ? 'accept' : 'decline', reason: 'Not mine' }),
          run: () => ({ result: agent_id }),
        },
      ],
    });
    const mesh = createTestMesh({ agents: [[bidder('one'), bidder('two')]] });
    for (const input of ['one', 'two']) expect((await mesh.run({ capability: 'work', input })).executor).toBe(input);
    expect((await mesh.run({ capability: 'work', input: 'neither' })).state).toBe('rejected');
  });
});

describe('context', () => {
  it("carries large values, and keeps a session's history and state", async () => {
    const large = 'x'.repeat(300_000);
    const recaller = agent('recaller', async (ctx) => [await ctx.session.history(), await ctx.session.get('mood')]);
    const setter = agent('setter', async (ctx, input) => {
      await ctx.session.set('mood', 'calm');
      return ctx.step('large', () => input);
    });
    const mesh = createTestMesh({ agents: [setter, recaller] });
    const { task_id, output } = await mesh.run({ agent: 'setter', session_id: 'talk', input: large });
    expect(output?.result).toBe(large);
    expect((await mesh.run({ agent: 'recaller', session_id: 'talk' })).output?.result).toEqual([
      [{ task_id, state: 'completed', input: large, result: large }],
      'calm',
    ]);
  });

  it('keeps artifacts, and has an empty memory', async () => {
    const shouter = agent('shouter', async (ctx, ref: string) => {
      await ctx.artifacts.put('loud.txt', (await (await ctx.artifacts.get(ref)).text()).toUpperCase());
      return ctx.memory.search('anything');
    });
    const mesh = createTestMesh({ agents: [shouter] });
    const { ref } = await mesh.artifacts.put('hello');
    const { task_id, output } = await mesh.run({ agent: 'shouter', input: ref });
    expect(await (await mesh.artifacts.get({ task_id, name: 'loud.txt' })).text()).toBe('HELLO');
    expect(output?.result).toEqual([]);
    expect(await thrownBy(mesh.artifacts.get(`ctx-store://uploads/${'0'.repeat(64)}`))).toMatch(/^artifact_missing/);
  });
});

describe('bad input', () => {
  it.each([
    [{ agents: [] }, 'agents must be a list'],
    [{ agents: [{ agent_id: 'idle', capabilities: [] }] }, 'must list at least one capability'],
    [{ agents: [echo], teams: [{ team: {} }] }, 'teams[0]: team.name must be given'],
    [{ agents: [echo], teams: [{ team: { name: 'desk', leeder: 'echo' } }] }, '"leeder"'],
    [{ agents: [echo], patience: 'long' }, 'is not a duration'],
  ])('in the options is named: %#', (options, cause) => {
    expect(() => createTestMesh(options)).toThrow(cause);
  });

  it('is refused as the client would', async () => {
    const mesh = createTestMesh({ agents: [echo] });
    await expect(mesh.get('nothing')).rejects.toThrow(HandbrainError);
    await expect(mesh.run({ agent: 'ecko' })).rejects.toMatchObject({ status: 422, code: 'unknown_agent' });
    expect(await thrownBy(mesh.run({ agent: 'echo', priority: 0.5 }))).toMatch(/^invalid_request.*priority/);
    const { task_id } = await mesh.run({ agent: 'echo' });
    expect(await thrownBy(mesh.retry(task_id))).toMatch(/^forbidden_move/);
    expect(await thrownBy(mesh.child(task_id, 'part'))).toMatch(/^not_found.*no child "part"/);
    expect(await thrownBy(mesh.advance('3'))).toMatch(/not a duration/);
  });
});

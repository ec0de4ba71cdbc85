import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { isSettled, range, type AgentListing, type Page, type Task } from '#contracts';
import { runsOf } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { withOutsideService } from '../support/outside.js';
import { textsOf } from '../support/stream.js';
import { until } from '../support/up.js';

// Each test has an environment of its own, so that no other test's work reaches the workers that it ends.

const AGENTS = ['basic', 'workers'];

describe('a worker that fails', () => {
  const LEASE = 2000;
  const mesh = new Mesh({ HANDBRAIN_LEASE: `${LEASE}ms` });
  beforeAll(() => mesh.start());
  afterAll(() => mesh.remove());

  test.concurrent('long: a handler that is silent for five leases keeps its one run', async () => {
    await mesh.worker(AGENTS, { environment: 'silent' });
    const task = await mesh.api.run({ capability: 'silent', input: 5 * LEASE, environment: 'silent' });
    expect(runsOf(task)).toEqual(['initial:submitted']);
  });

  test.concurrent(
    'long: a frozen worker is replaced, and when it thaws its signal aborts and its work is refused',
    async () => {
      const { api } = mesh;
      const environment = 'frozen';
      const frozen = await mesh.worker(AGENTS, { environment });
      const tasks = await Promise.all(
        ['return', 'delegate'].map((input) => api.submit({ capability: 'replaced', input, environment })),
      );
      await Promise.all(tasks.map((task) => mesh.marked(task, 'started')));
      frozen.freeze();
      await mesh.worker(AGENTS, { environment });
      await Promise.all(tasks.map((task) => mesh.marked(task, 'started', 2)));

      frozen.thaw();
      for (const task of tasks) {
        expect(await mesh.marked(task, 'aborted')).toMatchObject({ run: 1, pid: frozen.pid });
        await mesh.marked(task, 'carried on');
      }
      // Once it has drained, it has said all that it will.
      expect(await frozen.stop()).toBe(0);
      for (const task of tasks) {
        expect(await api.task(task)).toMatchObject({ state: 'running', output: null, children: [] });
        await mesh.open(task, 'finish');
        const done = await api.settled(task);
        expect(done.output).toMatchObject({ result: 'from the second run', version: 1 });
        expect(runsOf(done)).toEqual(['initial:lost', 'retry:submitted']);
        expect(done.runs[0]?.error).toMatch(/silent for longer than its lease/);
        expect(mesh.runtime.process.stderr).toMatch(
          new RegExp(`"run_id":"${task.task_id}.r1".*"worker":.*A run was lost`),
        );
      }
    },
  );

  test.concurrent(
    'effect: a charge is made once though its worker dies before storing it, and rework gets a new key',
    async () => {
      const { api } = mesh;
      const worker = await mesh.worker(AGENTS, { environment: 'effect' });
      const presented: string[] = [];
      const charge = (key: string) => {
        presented.push(key);
        return `receipt ${[...new Set(presented)].indexOf(key) + 1}`;
      };

      await withOutsideService(charge, async (bank) => {
        const task = await api.submit({ capability: 'payer', input: bank, environment: 'effect' });
        await mesh.marked(task, 'charged');
        await worker.stop('SIGKILL');
        await mesh.open(task);
        await worker.start();
        const paid = await api.settled(task);
        expect(runsOf(paid)).toEqual(['initial:lost', 'retry:submitted']);
        expect(presented).toEqual([presented[0], presented[0]]);
        expect(paid.output?.result).toBe('receipt 1');

        const again = await api.settled(await api.move(paid, 'rework', { reason: 'Pay for next month too' }));
        expect(again.output?.result).toBe('receipt 2');
      });
    },
  );

  test.concurrent(
    'poison: a task that kills every worker fails visibly and can be retried, and its neighbour finishes',
    async () => {
      const { api } = mesh;
      const worker = await mesh.worker(AGENTS, { environment: 'poison' });
      const poison = await api.submit({ capability: 'poison', environment: 'poison' });
      const healthy = await api.submit({ capability: 'healthy', environment: 'poison' });
      for (let deaths = 0; deaths < 3; deaths++) {
        expect(await worker.process.exited).toBe('SIGKILL');
        // It may take the poison before it has said that it is ready.
        await worker.start().catch(() => undefined);
      }

      const failed = await api.settled(poison);
      expect(failed).toMatchObject({ state: 'failed', reason: { code: 'max_retries' } });
      expect(runsOf(failed)).toEqual(['initial:lost', 'retry:lost', 'retry:lost']);
      const survivor = await api.settled(healthy);
      expect(survivor).toMatchObject({ state: 'completed', output: { result: 'well' } });
      expect(runsOf(survivor)[0]).toBe('initial:lost');

      await mesh.open(poison, 'cured');
      expect((await api.settled(await api.move(failed, 'retry'))).output?.result).toBe('cured');
    },
  );

  test.concurrent('kill -9 of a worker mid-task repeats no stored step, child or output', async () => {
    const { api } = mesh;
    const worker = await mesh.worker(AGENTS, { environment: 'killed' });
    const task = await api.submit({ capability: 'journey', environment: 'killed' });
    await mesh.marked(task, 'midway');
    await worker.stop('SIGKILL');
    await mesh.open(task);
    await worker.start();

    const done = await api.settled(task);
    expect(done.output).toMatchObject({ result: 3, version: 1 });
    expect(runsOf(done)).toEqual(['initial:lost', 'retry:submitted']);
    expect((await mesh.marks(task)).map(({ what }) => what)).toEqual(['first', 'midway', 'midway', 'second']);
    expect(done.children).toHaveLength(2);
    expect(runsOf(await api.child(task, 'early'))).toEqual(['initial:submitted']);
    expect(textsOf(await api.events(task))).toEqual(['setting out']);
  });
});

describe('a fleet', () => {
  const mesh = new Mesh();
  beforeAll(() => mesh.start());
  afterAll(() => mesh.remove());

  const listings = async (agentId: string, environment: string) =>
    (await mesh.api.get<Page<AgentListing>>('/v1/agents')).items
      .filter((agent) => agent.agent_id === agentId && agent.environment === environment)
      .map(({ version, availability }) => `${version}:${availability}`)
      .sort();
  const resultOf = async (task: Task) => (await mesh.api.settled(task)).output?.result;

  test.concurrent(
    'drain: on SIGTERM short runs finish, a long one moves without a retry, and no new work starts',
    async () => {
      const { api } = mesh;
      const spec = { environment: 'drain', stop_conditions: { max_retries: 0 } };
      const worker = await mesh.worker(AGENTS, { environment: 'drain', env: { HANDBRAIN_GRACE: '3s' } });
      const { pid } = worker;
      const short = await Promise.all(range(1, 5).map(() => api.submit({ capability: 'short', ...spec })));
      const long = await api.submit({ capability: 'journey', ...spec });
      await Promise.all([...short.map((task) => mesh.marked(task, 'started')), mesh.marked(long, 'midway')]);

      const exited = worker.stop('SIGTERM');
      await until('it has left', async () => (await listings('whereabouts', 'drain')).includes('1:offline'));
      const fresh = await api.submit({ capability: 'whereabouts', ...spec });
      expect(await exited).toBe(0);
      for (const task of short) expect(await api.task(task)).toMatchObject({ output: { result: pid } });
      expect(await api.task(fresh)).toMatchObject({ state: 'queued', runs: [] });
      expect((await api.task(long)).state).toBe('queued');

      await mesh.open(long);
      await worker.start();
      expect(runsOf(await api.settled(long))).toEqual(['initial:submitted']);
      expect(await mesh.marks(long, 'first')).toMatchObject([{ pid }]);
      expect(await mesh.marks(long, 'second')).toMatchObject([{ pid: worker.pid }]);
      expect(await resultOf(fresh)).toMatchObject({ pid: worker.pid });
    },
  );

  test.concurrent('work goes only to its environment, which children inherit, and waits visibly for it', async () => {
    const { api } = mesh;
    const laptop = await mesh.worker(AGENTS, { environment: 'laptop' });
    const task = await api.submit({ capability: 'traveller', input: 'gpu', environment: 'laptop' });
    await api.reaches(await api.child(task, 'near'), 'accepted');
    const reason = { code: 'agent_offline', message: expect.stringContaining('environment "gpu"') };
    expect(await api.child(task, 'far')).toMatchObject({ state: 'queued', reason, runs: [] });

    const gpu = await mesh.worker(AGENTS, { environment: 'gpu' });
    expect(await resultOf(task)).toEqual([
      { pid: laptop.pid, environment: 'laptop' },
      { pid: gpu.pid, environment: 'gpu' },
    ]);
  });

  test.concurrent('--concurrency bounds the turns of an agent on one worker', async () => {
    await mesh.worker(AGENTS, { environment: 'slots', concurrency: 3 });
    const input = { count: 10, task: { capability: 'crowded' } };
    const task = await mesh.api.submit({ capability: 'fan', input, environment: 'slots' });
    await mesh.marked(task, 'started', 3);
    await mesh.api.run({ capability: 'echo', environment: 'slots' });
    await mesh.open(task);
    expect(Math.max(...((await resultOf(task)) as number[]))).toBe(3);
  });

  test.concurrent('turns that were claimed ahead of long ones go back to the queue, and use no retry', async () => {
    const { api } = mesh;
    const spec = { capability: 'fan', environment: 'ahead', stop_conditions: { max_retries: 0 } };
    const crowd = (count: number) => api.submit({ ...spec, input: { count, task: { capability: 'crowded' } } });
    await mesh.worker(AGENTS, { environment: 'ahead', concurrency: 2 });
    const short = await crowd(300);
    await mesh.marked(short, 'started', 2);
    const long = await crowd(12);
    await api.reaches(long, 'waiting');
    await mesh.open(short);
    await mesh.marked(long, 'started', 2);

    const children = async () => (await api.list({ root_id: long.root_id })).filter(({ parent_id }) => parent_id);
    await until('only two run', async () => (await children()).filter(({ state }) => state === 'running').length === 2);
    await mesh.open(long);
    for (const task of [short, long]) expect(Math.max(...((await resultOf(task)) as number[]))).toBe(2);
    expect((await children()).flatMap(runsOf)).toEqual(Array(12).fill('initial:submitted'));
  });

  test.concurrent('max_concurrency bounds the turns of an agent across all workers', async () => {
    await Promise.all([1, 2].map(() => mesh.worker(AGENTS, { environment: 'scarce' })));
    const input = { count: 12, task: { capability: 'scarce' } };
    const task = await mesh.api.submit({ capability: 'fan', input, environment: 'scarce' });
    await mesh.marked(task, 'in', 2);
    await mesh.open(task);
    expect(await resultOf(task)).toHaveLength(12);
    let inside = 0;
    expect(Math.max(...(await mesh.marks(task)).map(({ what }) => (inside += what === 'in' ? 1 : -1)))).toBe(2);
  });

  test.concurrent('a live run stays on its version, and new runs take the latest', async () => {
    const { api } = mesh;
    const environment = 'versions';
    const serve = (version: string) => mesh.worker(AGENTS, { environment, env: { AGENT_VERSION: version } });
    const evolving = (input?: object) => api.submit({ capability: 'evolving', input, environment });
    const old = await serve('1');
    const finished = await api.settled(await evolving());
    const waiting = await api.reaches(await evolving({ capability: 'asker' }), 'waiting');

    await serve('2');
    expect(await listings('evolving', environment)).toEqual(['1:online', '2:online']);
    expect(await resultOf(await evolving())).toBe('2');
    const reworked = await api.settled(await api.move(finished, 'rework', { reason: 'Again' }));
    expect(reworked.runs.map(({ agent_version }) => agent_version)).toEqual(['1', '2']);

    await old.stop();
    await api.answer(await api.child(waiting, 'part'), 1);
    const stranded = await until('it is woken', async () => {
      const now = await api.task(waiting);
      return (now.state === 'queued' || isSettled(now.state)) && now;
    });
    expect(stranded.reason).toMatchObject({ code: 'agent_offline', message: expect.stringContaining('version 1') });
    await old.start();
    expect(await api.settled(waiting)).toMatchObject({ output: { result: '1' }, runs: [{ agent_version: '1' }] });
  });
});

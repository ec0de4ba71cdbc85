import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { range, type InboxItem, type Limits, type Page, type Task } from '#contracts';
import { Api, runsOf } from '../support/api.js';
import { Mesh, type Member } from '../support/mesh.js';
import { until } from '../support/up.js';

const mesh = new Mesh({ HANDBRAIN_LEASE: '4s' });
let worker: Member;

beforeAll(async () => {
  await mesh.start();
  worker = await mesh.worker(['limits'], { concurrency: 20 });
});
afterAll(() => mesh.remove());

const inboxOf = async ({ root_id }: Task) =>
  (await mesh.api.get<Page<InboxItem>>(`/v1/inbox?root_id=${root_id}`)).items;
const resume = ({ task_id }: Task, stop_conditions: Limits) =>
  mesh.api.call('POST', `/v1/tasks/${task_id}/resume`, { stop_conditions });

/** Waits until it is halted and its last turns have ended, and gives the root and its whole tree. */
async function haltedBy(task: Task, condition: keyof Limits) {
  await mesh.api.reaches(task, 'halted');
  const root = await until('no turn is running', async () => {
    const [now, running] = [
      await mesh.api.task(task),
      await mesh.api.list({ root_id: task.root_id, state: 'running' }),
    ];
    return running.length === 0 && now;
  });
  expect(root.reason?.code).toBe(condition);
  expect(await inboxOf(root)).toMatchObject([{ kind: 'halt', to: 'admin', reason: { code: condition } }]);
  return { root, tree: await mesh.api.list({ root_id: task.root_id }) };
}

describe('loop', () => {
  test.concurrent('two agents that delegate to each other are halted at the depth limit', async () => {
    const { root, tree } = await haltedBy(await mesh.api.submit({ agent: 'ping' }), 'max_delegation_depth');
    expect(tree).toHaveLength(6);
    await resume(root, { max_delegation_depth: 7 });
    expect((await haltedBy(root, 'max_delegation_depth')).tree).toHaveLength(8);
    await mesh.api.move(root, 'cancel');
    expect((await mesh.api.list({ root_id: root.root_id })).map(({ state }) => state)).toEqual(
      Array(8).fill('canceled'),
    );
    expect(await inboxOf(root)).toEqual([]);
  });

  test.concurrent("two peers that answer each other's every message are halted as stalled", async () => {
    const team = { topology: 'peer', members: ['left', 'right'], integrator: 'spawner', disagreement: 'majority' };
    await mesh.api.call('PUT', '/v1/teams/talkers', { team });
    const task = await mesh.api.submit({
      team: 'talkers',
      input: [{ agent: 'left', input: true }, { agent: 'right' }],
    });
    const { root } = await haltedBy(task, 'max_stalled_turns');
    expect(root.reason).toMatchObject({ limit: 10, actual: 11 });
  });

  test.concurrent('fifty children at once make no more than twenty tasks, and a resume loses none', async () => {
    const input = range(1, 50).map((nth) => ({ agent: 'leaf', input: nth }));
    const task = await mesh.api.submit({ agent: 'spawner', input, stop_conditions: { max_tasks: 20 } });
    expect((await haltedBy(task, 'max_tasks')).tree).toHaveLength(20);
    const refused = await mesh.api.send('POST', `/v1/tasks/${task.task_id}/resume`, { body: {} });
    expect(refused).toMatchObject({ status: 409, body: { detail: expect.stringContaining('at least 21') } });

    await resume(task, { max_tasks: 51 });
    const done = await mesh.api.settled(task);
    expect(done).toMatchObject({
      state: 'completed',
      output: { result: range(1, 50) },
      usage: { tasks: 51, runs: 51 },
    });
    expect(await mesh.marks(task, 'leaf')).toHaveLength(50);
    const events = await mesh.api.events(task);
    const [halt, resumed] = [events.findIndex(({ type }) => type === 'task.halted'), done.moves[0]?.timestamp ?? ''];
    const meanwhile = events.slice(halt).filter(({ timestamp }) => timestamp < resumed);
    expect(meanwhile.filter(({ type }) => type === 'task.running')).toEqual([]);
    expect(events.at(-1)).toMatchObject({ type: 'task.completed', task_id: task.task_id });
  });
});

test.concurrent('rework: a limit of 2 gives three submissions and one item, whatever the criteria become', async () => {
  const task = await mesh.api.submit({ agent: 'perfectionist', stop_conditions: { max_rework: 2 } });
  await haltedBy(task, 'max_rework');
  const draft = await mesh.api.child(task, 'draft');
  expect(runsOf(draft)).toEqual(['initial:submitted', 'rework:submitted', 'rework:submitted']);
  expect(draft).toMatchObject({
    acceptance: { min_confidence: 0.9 },
    revisions: [
      { version: 1, acceptance: { min_confidence: 0.7 } },
      { version: 2, acceptance: { min_confidence: 0.9 }, by: task.task_id },
    ],
    reviews: range(1, 3).map((version) => ({ version, decision: 'rework', reason: `Not version ${version}` })),
  });
});

test.concurrent('a budget halts a tree while its turn runs, and the result of that turn is kept', async () => {
  const task = await mesh.api.submit({ agent: 'slowpoke', stop_conditions: { budget: '200ms' } });
  expect((await mesh.api.reaches(task, 'halted')).reason?.code).toBe('budget');
  await mesh.open(task);
  const held = await until('it has submitted', async () => {
    const now = await mesh.api.task(task);
    return now.output !== null && now;
  });
  expect(held.state).toBe('halted');
  expect(await resume(task, {})).toMatchObject({ state: 'completed', output: { result: 'done' }, runs: [{}] });
});

test.concurrent('a result that is too large to travel is held to its schema all the same', async () => {
  const done = await mesh.api.run({
    agent: 'verbose',
    acceptance: { schema: { type: 'array', items: { type: 'string' } } },
  });
  expect(done).toMatchObject({ state: 'completed', output: { version: 2, spilled: ['result'] } });
  expect(done.reviews[0]).toMatchObject({ by: 'criteria', reason: 'The result/20000 must be string' });
});

describe('with processes that die', () => {
  test('spend: twenty runs make ten calls under a cap of 100, and a lost call is charged in full', async () => {
    const input = Array(20).fill({ agent: 'spender' });
    const task = await mesh.api.submit({ agent: 'spawner', input, stop_conditions: { max_cost: 100 } });
    await mesh.marked(task, 'call', 10);
    await mesh.api.reaches(task, 'halted');
    await worker.stop('SIGKILL');
    await Promise.all([worker.start(), mesh.open(task)]);
    const { root, tree } = await haltedBy(task, 'max_cost');
    expect(root.usage?.cost).toBe(100);
    const paid = tree.flatMap(({ runs }) => runs.filter(({ cost }) => cost > 0));
    expect(paid).toMatchObject(Array(10).fill({ outcome: 'lost', cost: 10 }));
    expect(await mesh.marks(task, 'call')).toHaveLength(10);

    const issue = async (bearer: object) =>
      (await mesh.api.call<{ token: string }>('POST', '/v1/tokens', { tenant: 'other', ...bearer })).token;
    const theirs = await mesh.worker(['mirror.yaml'], { token: await issue({ user: 'mirror', role: 'worker' }) });
    expect((await new Api(mesh.api.url, await issue({ user: 'other' })).run({ agent: 'mirror' })).state).toBe(
      'completed',
    );
    await theirs.stop();

    await resume(task, { max_cost: 130 });
    await mesh.marked(task, 'call', 13);
    expect((await haltedBy(task, 'max_cost')).root.usage?.cost).toBe(130);
    expect(await mesh.marks(task, 'call')).toHaveLength(13);
  });

  test('an approval outlives a kill of every process, and is then honoured', async () => {
    const task = await mesh.api.reaches(await mesh.api.submit({ agent: 'publisher' }), 'input_required');
    const asked = await inboxOf(task);
    expect(asked).toMatchObject([{ kind: 'approval', about: 'write' }]);

    const members = [mesh.state, mesh.registry, mesh.runtime, mesh.gateway, worker];
    await Promise.all([...members, mesh.nats, mesh.redis].map((one) => one.stop('SIGKILL')));
    await Promise.all([mesh.nats.start(), mesh.redis.start()]);
    await Promise.all(members.map((one) => one.start()));

    expect(await inboxOf(task)).toEqual(asked);
    await mesh.api.answer(task, true);
    expect(await mesh.api.settled(task)).toMatchObject({ output: { result: true }, moves: [{ by: 'user:admin' }] });
    expect((await mesh.marks(task)).map(({ what }) => what)).toEqual(['write', 'publish']);
  });
});

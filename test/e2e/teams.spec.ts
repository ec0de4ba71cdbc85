import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { ChildSpec, RootSpec, TeamFile } from '#contracts';
import { runsOf, type Api } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { is } from '../support/stream.js';

const mesh = new Mesh();
let api: Api;

beforeAll(async () => {
  await mesh.start('basic', 'teams');
  api = mesh.api;
});
afterAll(() => mesh.remove());

const putTeam = (name: string, team: TeamFile['team']) => api.call<TeamFile>('PUT', `/v1/teams/${name}`, { team });

/** Has the agent `lead` delegate the tasks, and tells how each came back. */
async function lead(root: RootSpec, tasks: Record<string, ChildSpec>) {
  const task = await api.submit({ ...root, input: tasks });
  await mesh.open(task);
  const done = await api.settled(task);
  return { task: done, parts: done.output?.result };
}

describe('a supervisor team', () => {
  test.concurrent('its leader takes the task, assigns the parts and reviews them', async () => {
    await putTeam('desk', { topology: 'supervisor', leader: 'lead', members: ['echo'] });
    const { task, parts } = await lead({ team: 'desk' }, { part: { capability: 'echo', input: 'done' } });
    expect(parts).toEqual({ part: 'done' });
    const shared = { team: 'desk', owner: 'admin', session_id: task.session_id, root_id: task.task_id };
    expect(task).toMatchObject({ ...shared, executor: 'lead', reviewer: null, participants: ['admin', 'lead'] });
    expect(await api.child(task, 'part')).toMatchObject({
      ...shared,
      state: 'accepted',
      parent_id: task.task_id,
      executor: 'echo',
      reviewer: task.task_id,
    });
  });

  test.concurrent('work for an outsider is rejected at any depth, and costs no run', async () => {
    await putTeam('closed', { leader: 'lead', members: ['relay'] });
    const { task, parts } = await lead(
      { team: 'closed' },
      {
        by_capability: { capability: 'mirror' },
        by_name: { agent: 'mirror' },
        through_a_member: { capability: 'relay', input: { capability: 'mirror' }, stop_conditions: { max_retries: 0 } },
        unknown: { capability: 'miror' },
      },
    );
    expect(parts).toMatchObject({
      by_capability: { state: 'rejected', code: 'not_a_member', message: expect.stringContaining('"closed"') },
      by_name: { state: 'rejected', code: 'not_a_member' },
      through_a_member: { state: 'failed', message: expect.stringContaining('no such member') },
      unknown: { state: 'rejected', code: 'unknown_capability', message: expect.stringContaining('"mirror"') },
    });
    expect((await api.child(task, 'by_name')).runs).toEqual([]);
    expect(await mesh.marks(task, 'mirror')).toEqual([]);
  });

  test.concurrent('a member may split its own task, and reviews the parts', async () => {
    await putTeam('split', { leader: 'lead', members: ['splitter'] });
    const { task, parts } = await lead({ team: 'split' }, { whole: { capability: 'splitter', input: true } });
    expect(parts).toEqual({ whole: 'half' });
    expect((await api.child(task, 'half')).reviewer).toBe((await api.child(task, 'whole')).task_id);
  });

  test.concurrent('without a leader the capability named leads, and without members anyone may work', async () => {
    await putTeam('open', {});
    const { task, parts } = await lead({ team: 'open', capability: 'lead' }, { part: { agent: 'echo', input: 1 } });
    expect([task.team, task.executor, parts]).toEqual(['open', 'lead', { part: 1 }]);
  });

  test.concurrent('a task keeps the team as it was when the task started', async () => {
    const input = { part: { capability: 'echo', input: 1 } };
    await putTeam('changing', { leader: 'lead', members: ['echo'] });
    const early = await api.submit({ team: 'changing', input });
    await putTeam('changing', { leader: 'lead', members: ['mirror'] });
    await mesh.open(early);
    expect((await api.settled(early)).output?.result).toEqual({ part: 1 });
    expect((await lead({ team: 'changing' }, input)).parts).toMatchObject({ part: { code: 'not_a_member' } });
  });

  test.concurrent('a task can narrow its limit on retries, and cannot widen it', async () => {
    await putTeam('strict', { leader: 'stubborn', stop_conditions: { max_retries: 1 } });
    const runs = async (max_retries: number) =>
      (await api.run({ team: 'strict', stop_conditions: { max_retries } })).runs.length;
    expect(await Promise.all([runs(0), runs(5)])).toEqual([1, 2]);
  });
});

describe('a handoff', () => {
  const handoff = { goal: 'Check', scope: 'Q3', known_facts: ['fact'], pending_items: ['item'], references: ['ref'] };
  const part = { capability: 'mirror', ...handoff };

  test.concurrent("holds what was handed down, and nothing of the leader's own", async () => {
    const { parts } = await lead({ capability: 'lead', goal: 'A secret', known_facts: ['A secret'] }, { part });
    expect(parts).toMatchObject({ part: { handoff } });
    expect(JSON.stringify(parts)).not.toContain('secret');
  });

  test.concurrent("is narrowed by the team's handoff_fields", async () => {
    await putTeam('discreet', { leader: 'lead', handoff_fields: ['references'] });
    const { parts } = await lead(
      { team: 'discreet' },
      { finding: { capability: 'finder' }, part: { ...part, depends_on: ['finding'] } },
    );
    const narrowed = { goal: null, scope: null, known_facts: [], pending_items: [], references: ['ref'] };
    expect(parts).toMatchObject({ part: { handoff: narrowed } });
    expect(JSON.stringify(parts)).not.toMatch(/Check|Q3/);
  });
});

describe('depends_on', () => {
  test.concurrent('nothing downstream starts before the leader accepts, and then gets the result whole', async () => {
    const root = await api.submit({ capability: 'careful' });
    for (const version of [1, 2]) {
      await api.reaches(root, 'input_required');
      expect(await api.child(root, 'finding')).toMatchObject({ state: 'submitted', output: { version } });
      const waiting = { state: 'waiting', reason: { code: 'depends_on' }, runs: [] };
      expect(await api.child(root, 'report')).toMatchObject(waiting);
      expect(await mesh.marks(root, 'mirror')).toEqual([]);
      await api.answer(root, true);
    }

    const open_questions = ['Is there a second witness?'];
    const whole = { confidence: 0.4, key_reasoning: ['One witness'], sources: ['interview.md'], open_questions };
    expect((await api.settled(root)).output?.result).toMatchObject({
      handoff: {
        known_facts: [{ from: 'finding', result: 'checked finding', ...whole }],
        pending_items: open_questions,
      },
    });
    const [finding, report] = await Promise.all([api.child(root, 'finding'), api.child(root, 'report')]);
    const events = await api.events(root);
    const acceptance = events.findIndex(is(finding, 'task.accepted'));
    expect(acceptance).toBeGreaterThan(0);
    expect(events.findIndex(is(report, 'task.queued'))).toBeGreaterThan(acceptance);
    expect(runsOf(report)).toEqual(['initial:submitted']);
  });

  test.concurrent('a task waits for all that it depends on', async () => {
    const root = await api.submit({
      capability: 'lead',
      input: {
        quick: { capability: 'echo', input: 'quick' },
        slow: { capability: 'gated', input: 'slow' },
        both: { capability: 'mirror', depends_on: ['quick', 'slow'] },
      },
    });
    await mesh.open(root);
    await api.reaches(await api.child(root, 'quick'), 'accepted');
    expect((await api.child(root, 'both')).reason?.message).toBe('Waiting for "slow" to be accepted');
    await mesh.open(root, 'slow');
    const known_facts = ['quick', 'slow'].map((name) => ({ from: name, result: name }));
    expect((await api.settled(root)).output?.result).toMatchObject({ both: { handoff: { known_facts } } });
  });

  test.concurrent('a failure travels downstream, and nothing there runs', async () => {
    const { task, parts } = await lead(
      { capability: 'lead' },
      {
        source: { capability: 'fails' },
        next: { capability: 'mirror', depends_on: ['source'] },
        last: { capability: 'mirror', depends_on: ['next'] },
      },
    );
    expect(parts).toMatchObject({
      next: { state: 'failed', code: 'dependency_failed', message: expect.stringContaining('"source"') },
      last: { state: 'failed', code: 'dependency_failed', message: expect.stringContaining('"next"') },
    });
    expect(await mesh.marks(task, 'mirror')).toEqual([]);
  });
});

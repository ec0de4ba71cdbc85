import { describe, expect, it } from '@jest/globals';
import type { Agent, TeamFile } from '#sdk';
import { agent, thrownBy } from '../agents.spec.support.js';
import { createTestMesh } from '../index.js';

const PEERS: TeamFile = {
  team: {
    name: 'desk',
    topology: 'peer',
    members: ['lead', 'one', 'two'],
    integrator: 'lead',
    disagreement: 'majority',
  },
};

const writer = agent('writer', (ctx) => ctx.feedback ?? 'First');
const reader = agent('reader', (ctx) => `Read ${(ctx.handoff.known_facts as [{ result: string }])[0].result}`);

describe.each([false, true])('with replay: %s', (replay) => {
  async function start(agents: Agent[], file?: TeamFile, input?: unknown) {
    const mesh = createTestMesh({ agents, teams: file && [file], replay });
    const task = await mesh.run({ ...(file ? { team: file.team.name } : { agent: 'lead' }), input });
    return { mesh, task, id: task.task_id };
  }

  describe('messages', () => {
    it('pass between members, also to one that has no task yet', async () => {
      const lead = agent('lead', async (ctx) => {
        await ctx.send('offer', 'one', 40);
        const [reply] = await Promise.all([ctx.receive('reply'), ctx.delegate('haggle', { agent: 'one' })]);
        return reply;
      });
      const one = agent('one', async (ctx) =>
        ctx.send('reply', 'parent', (await ctx.receive<number>('offer')).data + 5),
      );
      const { task } = await start([lead, one], PEERS);
      expect(task.output?.result).toMatchObject({ from: 'one', task_id: task.children[0], data: 45 });
    });

    it('come from a person, or not in time', async () => {
      const lead = agent('lead', async (ctx) => [await ctx.receive('a'), await ctx.receive('b', { timeout: '1h' })]);
      const { mesh, id } = await start([lead]);
      expect((await mesh.message(id, 'Hurry')).state).toBe('waiting');
      await mesh.advance('1h');
      expect((await mesh.get(id)).output?.result).toMatchObject([{ from: 'user:admin', data: 'Hurry' }, null]);
    });
  });

  describe('a hand-over', () => {
    const lead = agent('lead', async (ctx) => (await ctx.delegate('job', { agent: 'one' })).output?.result);
    const two = agent('two', (ctx) => ctx.handoff.pending_items);

    it('gives the task to the other, and nothing that follows it has any effect', async () => {
      let signal: AbortSignal | undefined;
      let after = 0;
      const one = agent('one', async (ctx) => {
        signal = ctx.signal;
        await ctx.handOver('too-hard', 'two', { note: 'Yours' }).catch(() => ctx.step('after', () => (after += 1)));
      });
      const { mesh, task, id } = await start([lead, one, two], PEERS);
      expect([task.output?.result, signal?.aborted, after]).toEqual([[expect.stringContaining('Yours')], true, 0]);
      const { executor, runs } = await mesh.child(id, 'job');
      expect([executor, runs.map(({ ignored }) => ignored)]).toEqual(['two', [[], []]]);
    });

    it('throws outside a peer team', async () => {
      const { task } = await start([lead, agent('one', (ctx) => thrownBy(ctx.handOver('too-hard', 'two'))), two]);
      expect(task.output?.result).toMatch(/peer/);
    });
  });

  describe('review', () => {
    it('starts a leader over when its own rework makes a result that it holds stale', async () => {
      const lead = agent('lead', async (ctx) => {
        const text = await ctx.delegate('text', { agent: 'writer' });
        await text.accept();
        const summary = await ctx.delegate('summary', { agent: 'reader', depends_on: ['text'] });
        await summary.accept();
        if (text.output?.result === 'First') await (await text.rework('Second')).accept();
        return summary.output?.result;
      });
      const { task } = await start([lead, writer, reader]);
      expect([task.state, task.output?.result, task.children.length]).toEqual(['completed', 'Read Second', 2]);
    });

    it('takes new criteria with a rework', async () => {
      const lead = agent('lead', async (ctx) => {
        const first = await ctx.delegate('text', { agent: 'writer' });
        const second = await first.rework('Add a chart', { deliverables: ['chart'] });
        return [second.state === 'submitted' && second.unmet, await thrownBy(second.accept())];
      });
      const { task } = await start([lead, writer]);
      expect(task.output?.result).toEqual([[expect.stringContaining('chart')], expect.stringContaining('chart')]);
    });

    it('holds a result that is spilled to its criteria', async () => {
      const lead = agent('lead', (ctx) => ({ text: 'x'.repeat(50_000), title: ctx.feedback === null ? 1 : 'Long' }));
      const criteria = { acceptance: { schema: { title: 'string' } }, deliverables: ['text'] };
      const task = await createTestMesh({ agents: [lead], replay }).run({ agent: 'lead', ...criteria });
      expect(task).toMatchObject({ state: 'completed', output: { version: 2, result: { title: 'Long' } } });
    });

    it('lets a person reassign a task that has failed', async () => {
      const lead = agent('lead', () => Promise.reject(Object.assign(new Error('No'), { retryable: false })));
      const { mesh, id } = await start([lead, writer]);
      expect((await mesh.inbox()).items).toMatchObject([{ kind: 'failure', task_id: id }]);
      expect(await mesh.reassign(id, { agent: 'writer' })).toMatchObject({ state: 'completed', executor: 'writer' });
    });
  });

  it('a plan waits for its reviewer, and redoes what rested on a result that is sent back', async () => {
    const plan = [
      { name: 'text', agent: 'writer' },
      { name: 'loud', agent: 'shouter', input_from: { text: 'text', end: 'input.end' }, reviewer: 'person' },
    ];
    const shouter = agent('shouter', (_, { text, end }: { text: string; end: string }) => text.toUpperCase() + end);
    const file = { team: { name: 'desk', members: ['writer', 'shouter'], plan } };
    const { mesh, id } = await start([writer, shouter], file, { end: '!' });
    const [text, loud] = [await mesh.child(id, 'text'), await mesh.child(id, 'loud')];
    await mesh.accept(loud.task_id, { version: 1 });
    expect((await mesh.get(id)).output?.result).toBe('FIRST!');
    await mesh.rework(text.task_id, 'Second');
    expect((await mesh.inbox()).items).toMatchObject([{ kind: 'review', task_id: loud.task_id, version: 2 }]);
    await mesh.accept(loud.task_id, { version: 2 });
    expect(await mesh.get(id)).toMatchObject({ state: 'completed', output: { result: 'SECOND!' } });
  });
});

it.each([{ review: 'criteria' }, { reviewer: 'writer' }, { team: 'desk' }])(
  'the rest of a split may not have %j',
  async (field) => {
    const rest = { capability: 'work', ...field };
    const evaluate = () => ({ decision: 'partial', input: 1, rest }) as const;
    const agents = [{ agent_id: 'half', capabilities: [{ name: 'work', evaluate, run: () => ({ result: 1 }) }] }];
    const { reason } = await createTestMesh({ agents }).run({ agent: 'half' });
    expect(reason?.message).toContain(`The rest cannot have ${Object.keys(field).join()}`);
  },
);

import { describe, expect, it } from '@jest/globals';
import type { Policy, RootSpec, TeamFile } from '#contracts';
import type { Context } from '#sdk';
import { agent, gate, thrownBy } from '../agents.spec.support.js';
import { createTestMesh, type TestMesh } from '../index.js';

const use = (ctx: Context, permission: string, name = permission) =>
  thrownBy(ctx.step(name, () => 'used', { permission }));

/** Tries the permission that it is given. */
const user = agent('user', (ctx, permission: string) => use(ctx, permission));

/** Hands on the task that it is given, and tells how that came back. */
const boss = agent('boss', async (ctx, task: RootSpec) => {
  const draft = await ctx.delegate('child', task);
  if (draft.state !== 'submitted') return `${draft.state}: ${draft.reason.message}`;
  await draft.accept();
  return draft.output.result;
});

const desk: TeamFile = { team: { name: 'desk', leader: 'user' } };
const termsIn = async (mesh: TestMesh, id: string) => [
  ...new Set((await mesh.why(id)).refusals.map(({ term }) => term)),
];

describe.each([false, true])('with replay: %s', (replay) => {
  describe('each term of the intersection', () => {
    const db = 'tool:db:query';
    const others = ['agent', 'team', 'tool:web'];
    it.each<[string, Policy, string[] | undefined, string]>([
      ['person', { people: [{ name: 'ann', allow: others }] }, undefined, 'the person "ann" does not allow it'],
      [
        'person',
        {
          people: [
            { name: '*', deny: ['tool:db'] },
            { name: 'ann', allow: ['*'] },
          ],
        },
        undefined,
        'denies it',
      ],
      ['team', { teams: [{ name: 'desk', allow: others }] }, undefined, 'the team "desk" does not allow it'],
      ['team', { teams: [{ name: '*', allow: [db], deny: ['tool:d*'] }] }, undefined, 'the team "desk" denies it'],
      ['agent', { agents: [{ name: 'user', outbound: { allow: others } }] }, undefined, 'the agent "user" does not'],
      [
        'resource',
        { resources: [{ name: 'tool:db', allow: ['user:bob'] }] },
        undefined,
        'to none of user:ann, team:desk',
      ],
      [
        'resource',
        { resources: [{ name: 'tool', allow: ['*'], deny: ['agent:user'] }] },
        undefined,
        'denies it to one',
      ],
      ['scope', {}, others, 'the delegated scope does not allow it'],
    ])('refuses, and why names it: %s, %j', async (term, policy, permissions, words) => {
      const mesh = createTestMesh({ agents: [user], teams: [desk], policy, replay }).as('ann');
      const { task_id, output } = await mesh.run({ team: 'desk', input: db, permissions });
      expect(output?.result).toMatch(/^not_permitted: "tool:db:query" is not permitted/);
      expect((await mesh.why(task_id)).refusals).toMatchObject([
        { what: 'call', code: 'not_permitted', term, count: 1, message: expect.stringContaining(words) },
      ]);
    });

    it('must allow it, and then the run records what is left', async () => {
      const policy = {
        people: [{ name: 'ann', allow: ['agent', 'team', 'tool'], deny: ['tool:db:drop', 'memory'] }],
        teams: [{ name: 'desk', allow: ['tool:d*', 'tool:web'] }],
        resources: [
          { name: 'tool:db', allow: ['team:desk'] },
          { name: 'tool:web', allow: ['user:bob'] },
        ],
      };
      const mesh = createTestMesh({ agents: [user], teams: [desk], policy, replay }).as('ann');
      expect(await mesh.run({ team: 'desk', input: db, permissions: ['tool:db', 'tool:web', 'pay'] })).toMatchObject({
        output: { result: 'nothing' },
        runs: [{ policy_version: 1, permissions: { allow: ['tool:db'], deny: ['tool:db:drop'], granted: [] } }],
      });
    });
  });

  describe('a call', () => {
    const start = (policy: Policy, teams: TeamFile[] = []) =>
      createTestMesh({ agents: [boss, user], teams, policy, replay });
    const viaBoss = { agent: 'boss', input: { agent: 'user', input: 'tool:db' } };

    it('needs the inbound policy to name its direct caller, and gives the callee nothing', async () => {
      const mesh = start({ agents: [{ name: 'user', inbound: { allow: ['agent:boss'] }, outbound: { allow: [] } }] });
      const direct = await mesh.run({ agent: 'user' });
      expect(direct).toMatchObject({ state: 'rejected', reason: { code: 'not_permitted', term: 'agent' }, runs: [] });
      expect(direct.reason?.message).toContain('the inbound policy of the agent "user" does not allow user:admin');
      expect((await mesh.run(viaBoss)).output?.result).toMatch(/outbound policy of the agent "user" does not allow/);
    });

    it('is denied to a user, through whichever agent they come', async () => {
      const mesh = start({ agents: [{ name: 'user', inbound: { deny: ['user:ann'] } }] });
      expect((await mesh.as('ann').run(viaBoss)).output?.result).toMatch(/^rejected.*denies user:ann/);
      expect((await mesh.as('ann:2').run(viaBoss)).output?.result).toBe('nothing');
    });

    it("needs the caller's outbound policy, and a retry goes by the policy of then", async () => {
      const mesh = start({ agents: [{ name: 'boss', outbound: { deny: ['agent:user'] } }] });
      const { task_id, output } = await mesh.run(viaBoss);
      expect(output?.result).toMatch(/^rejected.*outbound policy of the agent "boss" denies it/);
      expect(await termsIn(mesh, task_id)).toEqual(['agent']);

      await mesh.putPolicy({ policy: { people: [{ name: '*', deny: ['agent'] }] } });
      const refused = await mesh.run(viaBoss);
      await mesh.putPolicy({ policy: {} });
      expect([refused.state, (await mesh.retry(refused.task_id)).output?.result]).toEqual(['rejected', 'nothing']);
    });

    it('hands down no more than the caller has, whatever scope it names', async () => {
      const mesh = start({ agents: [{ name: 'boss', outbound: { allow: ['agent'] } }] });
      const { task_id, output } = await mesh.run({ ...viaBoss, input: { ...viaBoss.input, permissions: ['*'] } });
      expect(output?.result).toMatch(/delegated scope lacks it.*agent "boss" does not allow it/);
      expect(await termsIn(mesh, task_id)).toEqual(['scope']);
    });

    it.each([desk, { team: { name: 'desk', plan: [{ name: 'one', agent: 'user' }] } }])(
      'to a team needs that team: %j',
      async (team) => {
        const mesh = start({ resources: [{ name: 'team:desk', allow: ['user:ann'] }] }, [team]);
        const task = { team: 'desk', input: 'tool:db' };
        expect((await mesh.as('ann').run(task)).output?.result).toBe('nothing');
        expect(await mesh.run(task)).toMatchObject({ state: 'rejected', reason: { term: 'resource' }, children: [] });
        expect((await mesh.run({ agent: 'boss', input: task })).output?.result).toMatch(/^rejected.*"team:desk"/);
      },
    );

    it('goes to another agent that may be called, and discover lists only those', async () => {
      const twin = (agent_id: string) => ({ ...agent('twin', () => agent_id), agent_id });
      const seeker = agent('seeker', async (ctx) => [
        (await ctx.discover({ capability: 'twin' })).map(({ agent_id }) => agent_id),
        ...(await Promise.all(
          [1, 2, 3].map(async (n) => (await ctx.delegate(`${n}`, { capability: 'twin' })).output?.result),
        )),
      ]);
      const policy = { agents: [{ name: 'left', inbound: { allow: [] } }] };
      const mesh = createTestMesh({ agents: [seeker, twin('left'), twin('right')], policy, replay });
      expect((await mesh.run({ agent: 'seeker' })).output?.result).toEqual([['right'], 'right', 'right', 'right']);
    });

    it('is also what a hand-over makes, and the rest of a split task', async () => {
      const passer = agent('passer', (ctx) => thrownBy(ctx.handOver('on', 'user')));
      const halver = agent('halver', () => 'half');
      const evaluate = () => ({ decision: 'partial' as const, input: 1, rest: { agent: 'user', input: 'tool:db' } });
      const team = { name: 'ring', topology: 'peer', integrator: 'boss', disagreement: 'majority' } as const;
      const mesh = createTestMesh({
        agents: [
          boss,
          user,
          passer,
          { ...halver, capabilities: halver.capabilities.map((one) => ({ ...one, evaluate })) },
        ],
        teams: [{ team: { ...team, members: ['passer', 'user'] } }],
        policy: { agents: ['passer', 'halver'].map((name) => ({ name, outbound: { deny: ['agent:user'] } })) },
        replay,
      });
      expect((await mesh.run({ team: 'ring', input: { agent: 'passer' } })).output?.result).toMatch(/^not_permitted/);
      expect((await mesh.run({ agent: 'halver' })).reason?.message).toMatch(/nobody the rest.*"halver" denies it/);
    });

    it('by hand-over comes from the agent that had the task, and has no more than that', async () => {
      const passer = agent('passer', (ctx) => ctx.handOver('on', 'user'));
      const team = { name: 'ring', topology: 'peer', integrator: 'boss', disagreement: 'majority' } as const;
      const under = async (...agents: NonNullable<Policy['agents']>) => {
        const teams = [{ team: { ...team, members: ['passer', 'user'] } }];
        const mesh = createTestMesh({ agents: [boss, user, passer], teams, policy: { agents }, replay });
        return (await mesh.run({ team: 'ring', input: { agent: 'passer', input: 'tool:db' } })).output?.result;
      };
      expect(await under({ name: 'user', inbound: { allow: ['agent:passer'] } })).toBe('nothing');
      expect(await under({ name: 'user', inbound: { deny: ['agent:passer'] } })).toMatch(
        /^failed.*denies agent:passer/,
      );
      expect(await under({ name: 'passer', outbound: { deny: ['tool'] } })).toMatch(
        /scope lacks it.*"passer" denies it/,
      );
    });

    it('by reassigning comes from that person too', async () => {
      const asker = agent('asker', (ctx) => ctx.ask('go', { question: 'Go on?' }));
      const policy = { agents: [{ name: 'user', inbound: { allow: ['agent:boss', 'user:admin'] } }] };
      const mesh = createTestMesh({ agents: [boss, user, asker], policy, replay });
      const { task_id } = await mesh.as('ann').run({ agent: 'boss', input: { agent: 'asker', input: 'tool:db' } });
      const reassign = (as: TestMesh) => thrownBy(as.reassign(`${task_id}-1`, { agent: 'user' }));
      expect(await reassign(mesh.as('ann'))).toMatch(/^not_permitted.*does not allow user:ann/);
      expect(await reassign(mesh)).toBe('nothing');
    });

    it('is checked again before each run, so a deny reaches what has not started and what is reworked', async () => {
      const { opened, open } = gate();
      const slow = agent('slow', (ctx) => ctx.step('wait', () => opened));
      const mesh = createTestMesh({ agents: [slow], replay, patience: '10ms' });
      const task = { agent: 'slow', session_id: 'one' };
      const [running, queued] = [await mesh.run(task), await mesh.run(task)];
      await mesh.putPolicy({ policy: { people: [{ name: 'admin', deny: ['agent'] }] } });
      open();
      const rejected = { state: 'rejected', reason: { code: 'not_permitted', term: 'person' } };
      expect((await mesh.get(running.task_id)).state).toBe('completed');
      expect(await mesh.get(queued.task_id)).toMatchObject({ ...rejected, runs: [] });
      expect(await mesh.rework(running.task_id, 'Do more')).toMatchObject({ ...rejected, runs: [{}] });
      await mesh.putPolicy({ policy: {} });
      expect((await mesh.retry(running.task_id)).state).toBe('completed');
    });

    it("for a review is not bound by the author's own policy", async () => {
      const checker = agent('checker', async (ctx) => ({ decision: 'accept', reason: await use(ctx, 'tool:db') }));
      const policy = { agents: [{ name: 'user', outbound: { allow: [] } }] };
      const mesh = createTestMesh({ agents: [user, checker], policy, replay });
      const reasonUnder = async (permissions?: string[]) =>
        (await mesh.run({ agent: 'user', input: 'x', reviewer: 'checker', permissions })).reviews[0]?.reason;
      expect(await reasonUnder()).toBe('nothing');
      expect(await reasonUnder([])).toMatch(/delegated scope/);
    });
  });

  it('checks each use of an artifact and of memory, also inside a step', async () => {
    const clerk = agent('clerk', async (ctx, upload: string) => {
      const { ref } = await ctx.artifacts.put('draft', 'text');
      await ctx.artifacts.put('notes', 'text');
      await ctx.sleep('pause', '1s');
      return {
        write: await thrownBy(ctx.artifacts.put('second', 'text', { as: 'final' })),
        own: await (await ctx.artifacts.get('notes')).text(),
        byName: await thrownBy(ctx.artifacts.get('draft')),
        inStep: await ctx.step('read', () => thrownBy(ctx.artifacts.get(ref))),
        upload: await thrownBy(ctx.artifacts.get(upload)),
        search: await thrownBy(ctx.memory.search('x')),
        propose: await thrownBy(ctx.memory.propose('lesson', 'x')),
      };
    });
    const deny = ['artifact:write:final', 'artifact:read:draft', 'artifact:read:upload', 'memory'];
    const teams = [{ team: { name: 'desk', leader: 'clerk' } }];
    const mesh = createTestMesh({ agents: [clerk], teams, policy: { teams: [{ name: 'desk', deny }] }, replay });
    const { task_id } = await mesh.run({ team: 'desk', input: (await mesh.artifacts.put('text')).ref });
    await mesh.advance('1s');
    const denied = (permission: string): unknown => expect.stringContaining(`not_permitted: "${permission}"`);
    const task = await mesh.get(task_id);
    expect(task.output?.result).toEqual({
      write: denied('artifact:write:final'),
      own: 'text',
      byName: denied('artifact:read:draft'),
      inStep: denied('artifact:read:draft'),
      upload: denied('artifact:read:upload'),
      search: denied('memory:read:desk'),
      propose: denied('memory:write:desk'),
    });
    expect(task.artifacts.map(({ name }) => name)).toEqual(['draft', 'notes']);
  });

  it('keeps a run to its version through a wait, and replays a denial under a later one', async () => {
    const slow = agent('slow', async (ctx) => {
      const early = await use(ctx, 'tool:db', 'early');
      await ctx.sleep('pause', '1h');
      const late = await use(ctx, 'tool:db', 'late');
      await ctx.ask('go', { question: 'Go on?' });
      return [early, late, await use(ctx, 'tool:db', 'resumed')].map((one) => String(one).split(':')[0]);
    });
    const mesh = createTestMesh({ agents: [slow], policy: { people: [{ name: '*', deny: ['tool'] }] }, replay });
    const { task_id } = await mesh.run({ agent: 'slow' });
    await mesh.putPolicy({ policy: {} });
    await mesh.advance('1h');
    expect(await mesh.answer(task_id, `${task_id}.q1`, true)).toMatchObject({
      output: { result: ['not_permitted', 'not_permitted', 'nothing'] },
      runs: [{ policy_version: 1 }, { policy_version: 2 }],
    });
  });

  describe('authorize', () => {
    const permission = 'pay:refund';
    const asker = agent('asker', async (ctx, request: object | null) => {
      const answer = await thrownBy(ctx.authorize('may', { permission, reason: 'Order 7', ...request }));
      const child = await ctx.delegate('child', { agent: 'user', input: permission });
      return [answer, await use(ctx, permission), await use(ctx, `${permission}:all`), child.output?.result].map(
        (one) => String(one).split(':')[0],
      );
    });
    const start = (policy?: Policy) => createTestMesh({ agents: [asker, user], policy, replay });
    const people = [
      { name: '*', allow: ['agent'] },
      { name: 'finance', allow: ['pay'] },
    ];

    it('waits for a grant, which holds for that permission and that task alone', async () => {
      const mesh = start();
      const { task_id, ...task } = await mesh.run({ agent: 'asker' });
      expect(task).toMatchObject({
        state: 'auth_required',
        questions: [{ permission }],
        runs: [{ outcome: 'paused' }],
      });
      expect((await mesh.why(task_id)).causes).toMatchObject([{ code: 'permission', on: 'user:admin' }]);
      expect(await mesh.answer(task_id, `${task_id}.q1`, true)).toMatchObject({
        output: { result: ['nothing', 'nothing', 'not_permitted', 'not_permitted'] },
        runs: [{ permissions: { granted: [] } }, { cause: 'resume', permissions: { granted: [permission] } }],
      });
      expect((await mesh.run({ agent: 'asker' })).state).toBe('auth_required');
    });

    it('goes to someone who holds it, and nobody else can grant it', async () => {
      const mesh = start({ people });
      const { task_id } = await mesh.as('ann').run({ agent: 'asker' });
      const id = `${task_id}.q1`;
      expect((await mesh.inbox()).items).toMatchObject([{ kind: 'permission', to: 'finance', permission }]);
      expect(await thrownBy(mesh.as('ann').answer(task_id, id, true))).toMatch(/^forbidden/);
      expect(await thrownBy(mesh.answer(task_id, id, true))).toMatch(/^not_permitted.*the person "admin"/);
      expect(await thrownBy(mesh.as('finance').answer(task_id, id, 'yes'))).toMatch(/^invalid_answer/);
      expect((await mesh.as('finance').answer(task_id, id, true)).output?.result).toContain('nothing');
    });

    it('throws if it is refused, or expires', async () => {
      const mesh = start({ people });
      const refused = await mesh.run({ agent: 'asker' });
      const ignored = await mesh.run({ agent: 'asker', input: { expires_in: '1d' } });
      await mesh.answer(refused.task_id, `${refused.task_id}.q1`, false);
      await mesh.advance('1d');
      const lacking = Array<string>(3).fill('not_permitted');
      expect((await mesh.get(refused.task_id)).output?.result).toEqual(['permission_refused', ...lacking]);
      expect((await mesh.get(ignored.task_id)).output?.result).toEqual(['expired', ...lacking]);
    });

    it('asks nobody for what the run has, or is denied', async () => {
      const held = await start({ agents: [{ name: '*', outbound: { allow: ['agent', 'pay'] } }] }).run({
        agent: 'asker',
      });
      expect(held.output?.result).toEqual(Array(4).fill('nothing'));
      const denied = await start({ people: [{ name: '*', deny: ['pay'] }] }).run({ agent: 'asker' });
      expect(denied.output?.result).toEqual(Array(4).fill('not_permitted'));
    });

    it('asks again after a rework', async () => {
      const mesh = start();
      const { task_id } = await mesh.run({ agent: 'asker' });
      await mesh.answer(task_id, `${task_id}.q1`, true);
      const { state, runs } = await mesh.rework(task_id, 'Refund more');
      expect([state, ...runs.map(({ permissions }) => permissions.granted)]).toEqual([
        'auth_required',
        [],
        [permission],
        [],
      ]);
    });

    it('asks on a retry for what the run had, and has lost', async () => {
      const payer = agent('payer', async (ctx) => {
        await ctx.authorize('may', { permission });
        await ctx.ask('go', { question: 'Go on?' });
        await ctx.step('pay', () => 1, { permission });
      });
      const mesh = createTestMesh({
        agents: [payer],
        policy: { agents: [{ name: '*', outbound: { allow: ['pay'] } }] },
        replay,
      });
      const { task_id } = await mesh.run({ agent: 'payer' });
      await mesh.putPolicy({ policy: {} });
      expect((await mesh.answer(task_id, `${task_id}.q1`, true)).state).toBe('failed');
      expect((await mesh.retry(task_id)).state).toBe('auth_required');
    });

    it('gives a grant that a later deny beats', async () => {
      const mesh = start();
      const { task_id } = await mesh.run({ agent: 'asker' });
      await mesh.putPolicy({ policy: { agents: [{ name: 'asker', outbound: { deny: [permission] } }] } });
      const { output } = await mesh.answer(task_id, `${task_id}.q1`, true);
      expect(output?.result).toEqual(['nothing', ...Array<string>(3).fill('not_permitted')]);
    });
  });
});

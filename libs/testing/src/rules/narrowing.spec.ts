import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Permissions, Task } from '#contracts';
import type { Context } from '#sdk';
import { agent, thrownBy } from '../agents.spec.support.js';
import { createTestMesh } from '../index.js';

const AGENTS = ['a', 'b', 'c'];
const PROBES = ['tool:db', 'tool:db:drop', 'tool:dbx', 'tool:web', 'pay', 'pay:refund', 'memory:read:outer'];
const PATTERNS = [...PROBES, '*', 'tool', 'tool:*', 'tool:d*', 'tool:db:*', 'pay:*', 'memory'];
const WHO = ['user:admin', 'user:x', 'team:outer', 'team:inner', 'team:*', ...AGENTS.map((name) => `agent:${name}`)];

const rarely = <T>(some: fc.Arbitrary<T>) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, some);
// Calls stay allowed, or few trees would be deep.
const allow = rarely(fc.subarray(PATTERNS, { minLength: 3 }).map((some) => [...some, 'agent', 'team']));
const rule = fc.record({ allow, deny: rarely(fc.subarray(PROBES, { maxLength: 1 })) });
const named = <T>(names: string[], body: fc.Arbitrary<T>) =>
  fc.uniqueArray(
    fc.tuple(fc.constantFrom(...names), body).map(([name, rest]) => ({ name, ...rest })),
    { selector: ({ name }) => name, maxLength: 3 },
  );
const policy = fc.record({
  people: named(['admin', '*'], rule),
  teams: named(['outer', 'inner', 'plan', '*'], rule),
  agents: named([...AGENTS, '*'], fc.record({ outbound: rule })),
  resources: named(
    PROBES,
    fc.record({ allow: rarely(fc.subarray(WHO)), deny: rarely(fc.subarray(WHO, { maxLength: 1 })) }),
  ),
});

interface Script {
  /** What it asks a person for. */
  wants?: string;
  /** Whether it waits while the policy changes. */
  sleeps: boolean;
  /** The peer that it hands its task over to, if it is in the peer team. */
  peer?: string;
  children: { to: string; permissions?: string[]; input: Script }[];
}

const script = (depth: number): fc.Arbitrary<Script> =>
  fc.record({
    wants: rarely(fc.constantFrom(...PROBES)),
    sleeps: fc.boolean(),
    peer: fc.constantFrom(...AGENTS),
    children:
      depth === 0
        ? fc.constant([])
        : fc.array(
            fc.record({
              to: fc.constantFrom(...AGENTS, 'inner', 'plan', 'ring'),
              permissions: allow,
              input: script(depth - 1),
            }),
            {
              minLength: 1,
              maxLength: 2,
            },
          ),
  });

/** Gives what it could really use. */
async function work(ctx: Context, { wants, sleeps, peer, children }: Script): Promise<string[]> {
  if (wants) await thrownBy(ctx.authorize('more', { permission: wants }));
  if (peer && ctx.task.team === 'ring' && ctx.run.number === 1) await thrownBy(ctx.handOver('on', peer));
  if (sleeps) await ctx.sleep('pause', '1s');
  const tries = await Promise.all(PROBES.map((permission) => thrownBy(ctx.step(permission, () => 1, { permission }))));
  for (const [nth, { to, ...task }] of children.entries()) {
    const whom = AGENTS.includes(to) ? { agent: to } : { team: to };
    await ctx.delegate(`${nth}`, { ...whom, ...task, review: 'criteria' });
  }
  return PROBES.filter((_, nth) => tries[nth] === 'nothing');
}

/** Written apart from the product's own matching. */
const matches = (patterns: string[], permission: string) =>
  patterns.some((one) =>
    new RegExp(`^${one.replace('*', '.*')}(:|$)`).test(one.endsWith(':*') ? `${permission}:` : permission),
  );
const within = ({ allow, deny }: Permissions) => PROBES.filter((one) => matches(allow, one) && !matches(deny, one));

const teams = [
  {
    team: {
      name: 'ring',
      topology: 'peer' as const,
      integrator: 'c',
      members: AGENTS,
      disagreement: 'majority' as const,
    },
  },
  { team: { name: 'outer', topology: 'hierarchical' as const, leader: 'a' } },
  { team: { name: 'inner', topology: 'hierarchical' as const, leader: 'b' } },
  { team: { name: 'plan', topology: 'hierarchical' as const, plan: [{ name: 'only', agent: 'c' }] } },
];

test('delegation never widens permissions, whatever the policies, scopes, teams and grants', async () => {
  const seen = { pairs: 0, narrower: 0, grants: 0, versions: 0, throughPlan: 0, handedOver: 0 };
  const holds = fc.asyncProperty(
    policy,
    policy,
    allow,
    script(3),
    fc.constantFrom('outer', 'outer', 'ring'),
    async (first, second, permissions, input, team) => {
      const agents = AGENTS.map((name) => agent(name, work));
      const mesh = createTestMesh({ agents, teams, policy: first });
      const stop_conditions = { max_delegation_depth: 10 };
      const root = await mesh.run({ team, permissions, input, stop_conditions, sign_off: 'auto' });
      await mesh.putPolicy({ policy: second });
      for (let rounds = 0; (await mesh.get(root.task_id)).state !== 'archived'; rounds++) {
        expect(rounds).toBeLessThan(100);
        for (const { task_id, question_id = '' } of (await mesh.inbox()).items)
          await mesh.answer(task_id, question_id, true).catch(() => mesh.answer(task_id, question_id, false));
        await mesh.advance('1s');
      }

      const tasks = new Map((await mesh.list()).items.map((task) => [task.task_id, task]));
      const parentOf = ({ parent_id }: Task) => tasks.get(parent_id ?? '');
      for (const task of tasks.values()) {
        const run = task.runs.at(-1);
        if (!run) continue;
        const { granted } = run.permissions;
        const own = within(run.permissions);
        const used = (task.output?.result as string[]).filter((one) => !granted.includes(one));
        expect(used).toEqual(own.filter((one) => !granted.includes(one)));
        if (task.permissions) expect(own.filter((one) => !matches(task.permissions ?? [], one))).toEqual([]);

        const peer = task.runs.findLast(({ agent_id }) => agent_id !== run.agent_id);
        if (peer) expect(within(peer.permissions)).toEqual(expect.arrayContaining(own));
        seen.handedOver += Number(peer !== undefined);

        const parent = parentOf(task);
        const above = (parent?.runs.length === 0 ? parentOf(parent) : parent)?.runs.at(-1);
        if (!above) continue;
        expect(within(above.permissions)).toEqual(expect.arrayContaining(own));
        seen.pairs += 1;
        seen.narrower += Number(own.length < within(above.permissions).length);
        seen.grants += above.permissions.granted.length;
        seen.versions += Number(above.policy_version !== run.policy_version);
        seen.throughPlan += Number(parent?.runs.length === 0);
      }
    },
  );
  await fc.assert(holds, { numRuns: 80, seed: Number(process.env.SEED ?? 1) });
  // Otherwise it would hold for want of a test.
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(10);
});

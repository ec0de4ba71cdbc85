import fc from 'fast-check';
import type { RootSpec, StopConditions, Team } from '#contracts';
import { criteria, mostly, plan } from './plans.spec.support.js';
import { agent } from './store.spec.support.js';

/** One of them also does work, and so meets results of its own. */
export const REVIEWERS = [
  agent('r1', { capabilities: [{ name: 'review' }, { name: 'work' }] }),
  agent('r2', { capabilities: [{ name: 'review' }] }),
  agent('r3', { capabilities: [{ name: 'review' }] }),
];

const rarely = <const T>(...values: T[]): fc.Arbitrary<T | undefined> =>
  fc.noBias(mostly(5 * values.length, undefined, ...values));

const limits: fc.Arbitrary<StopConditions> = fc.record({
  budget: rarely('2s', '20s'),
  deadline: rarely('10s', '5m'),
  max_cost: rarely(0, 0.3, 0.5),
  max_delegation_depth: rarely(0, 1),
  max_tasks: rarely(2, 5, 8),
  max_runs: rarely(2, 6),
  max_rework: rarely(0, 1),
  max_stalled_turns: rarely(1, 2),
});

const declared = fc.array(
  fc.record({ input: plan(0), reviewer: mostly(3, undefined, 'r2', 'person'), terms: criteria }),
  {
    minLength: 3,
    maxLength: 3,
  },
);

const WORKERS = ['a', 'b', 'picky', 'r1', 'r2'];

/** One of each topology, with `inner` and `planned` as members of the hierarchical one. */
export const teams: fc.Arbitrary<Team[]> = fc
  .record({
    declared,
    inner: limits,
    disagreement: fc.constantFrom('majority', 'integrator'),
    review: mostly(2, undefined, 'peers'),
    default: fc.constantFrom('accept', 'rework', 'cancel'),
  })
  .map(({ declared, inner, disagreement, review, ...expiry }): Team[] => [
    { name: 'supervisor', leader: 'a', members: WORKERS },
    {
      name: 'peer',
      topology: 'peer',
      integrator: 'a',
      members: [...WORKERS, 'r3'],
      disagreement,
      review,
      inbox: { review: { expires_in: '5s', ...expiry } },
    },
    { name: 'hierarchical', topology: 'hierarchical', leader: 'a', members: [...WORKERS, 'inner', 'planned'] },
    { name: 'inner', leader: 'b', members: ['picky', 'r2'], stop_conditions: inner },
    {
      name: 'planned',
      plan: declared.map(({ terms, ...task }, i) => ({
        ...task,
        ...terms,
        name: `task-${i}`,
        capability: 'work',
        input_from: i > 0 ? { earlier: `task-${i - 1}` } : undefined,
      })),
    },
  ]);

export const root: fc.Arbitrary<RootSpec> = fc
  .record({
    who: fc.noBias(
      fc.constantFrom<RootSpec[]>(
        ...['work', 'work', 'rare'].map((capability) => ({ capability })),
        { capability: 'rare', fallback: 'work' },
        ...['supervisor', 'peer', 'peer', 'peer', 'hierarchical', 'hierarchical', 'planned'].map((team) => ({ team })),
      ),
    ),
    input: plan(2),
    terms: criteria,
    reviewer: mostly(5, undefined, 'r2', 'person'),
    sign_off: mostly(3, 'manual', 'auto'),
    limits,
    others: fc.record({ max_retries: fc.constantFrom(2, 1, 0), max_parallel: mostly(2, 64, 2) }),
    priority: fc.constantFrom(0, 1),
  })
  .map(({ who, terms, limits, others, ...rest }) => ({
    ...who,
    // A plan's result is that of its last task, which cannot know what else is wanted.
    ...(who.team === 'planned' ? { deliverables: ['task-0'] } : terms),
    ...rest,
    stop_conditions: { ...limits, ...others },
  }));

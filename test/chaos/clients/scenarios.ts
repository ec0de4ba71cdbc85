import type { ChildSpec, Quota, RootSpec, StopConditions } from '#contracts';
import type { Job } from '../agents/agents.js';
import type { Random } from '../random.js';

export const TENANT = 'acme';
export const AGENTS = ['solver', 'lead', 'chief', 'ada', 'ben', 'checker'];
export const USERS = ['ann', 'bob', 'cyd', 'dee'];
export const CAPPED = 'capped';
export const ANSWER = 7;

export const QUOTAS: Quota[] = [
  // Two large steps fit, and leave room for the small ones of other roots.
  { tenant: TENANT, cost: { limit: 8900, per: '5s' } },
  { user: CAPPED, active_tasks: 2 },
];

const second = { name: 'second', agent: 'solver', input: { drafts: 1 }, input_from: { n: 'first.value' } };
export const TEAMS = {
  desk: { leader: 'lead', members: ['solver', 'checker'] },
  company: { topology: 'hierarchical', leader: 'chief', members: ['desk'] },
  pair: { topology: 'peer', members: ['ada', 'ben'], integrator: 'ada', disagreement: 'integrator' },
  line: {
    plan: [
      { name: 'first', agent: 'solver' },
      { ...second, reviewer: 'checker' },
    ],
  },
};

/** A root, and what its client is to do and expect. */
export interface Order {
  spec: RootSpec;
  expected: number | null;
  user?: string;
  halts?: string[];
  /** The limits to resume it with, once. Any other halt is answered with a cancel. */
  raise?: StopConditions;
  /** Its client cancels it so many milliseconds after it is acknowledged, or when this resolves. */
  cancelAfter?: number | Promise<unknown>;
}

export const solo = (job: Job, stop_conditions?: StopConditions): Order => ({
  spec: { agent: 'solver', input: job, stop_conditions },
  expected: 2 * job.n + (job.asks ? ANSWER : 0),
  halts: job.cost ? ['quota'] : [],
});

/** It would outlast any run of the suite, so a cancel that does not stop it shows. */
export const endless = (cancelAfter: Order['cancelAfter'], gate?: string): Order => ({
  ...solo({ n: 0, steps: 90_000, millis: 200, gate }),
  expected: null,
  cancelAfter,
});

const jobOf = (random: Random): Job => ({
  n: random.between(1, 1000),
  steps: random.between(1, 2),
  millis: random.pick([0, 0, 20, 100]),
  failures: Number(random.chance(0.04)),
  emits: random.chance(0.15),
  spills: random.chance(0.002),
  sleeps: random.chance(0.08),
});

function supervised(random: Random, count: number, stop_conditions?: StopConditions, more?: Partial<Job>): Order {
  const jobs = Array.from({ length: count }, () => ({ ...jobOf(random), drafts: Number(random.chance(0.1)), ...more }));
  const reviewer = () => (random.chance(0.1) ? 'checker' : undefined);
  const input: ChildSpec[] = jobs.map((job) => ({ agent: 'solver', input: job, reviewer: reviewer() }));
  return { spec: { team: 'desk', input, stop_conditions }, expected: jobs.reduce((sum, { n }) => sum + 2 * n, 0) };
}

function hierarchical(random: Random, stop_conditions?: StopConditions): Order {
  const { spec, expected } = supervised(random, 3);
  return { spec: { team: 'company', input: [{ team: 'desk', input: spec.input }], stop_conditions }, expected };
}

function peers(random: Random): Order {
  const digits = Array.from({ length: 3 }, () => random.between(1, 4));
  return { spec: { team: 'pair', input: digits }, expected: 2 * Number(digits.join('')) };
}

function planned(random: Random): Order {
  const input = jobOf(random);
  return { spec: { team: 'line', input }, expected: 4 * input.n };
}

/** The order runs into its one limit. Every other time its client then makes room. */
function limited(random: Random, order: Order): Order {
  const [condition = ''] = Object.keys(order.spec.stop_conditions ?? {});
  const raise = random.chance(0.5) ? { [condition]: 50 } : undefined;
  return { ...order, halts: [...(order.halts ?? []), condition], raise };
}

const several = (count: number, order: () => Order): Order[] => Array.from({ length: count }, order);

/** Roots that are submitted together, each in a session of its own unless they share one. */
export interface Scenario {
  /** How many it has in a deck. */
  weight: number;
  shared?: true;
  orders: (random: Random) => Order[];
}

export const SCENARIOS: Scenario[] = [
  { weight: 5, orders: (r) => [solo(jobOf(r))] },
  { weight: 8, orders: (r) => [supervised(r, r.between(3, 9))] },
  { weight: 2, orders: (r) => [hierarchical(r)] },
  { weight: 2, orders: (r) => [peers(r)] },
  { weight: 2, orders: (r) => [planned(r)] },
  { weight: 2, shared: true, orders: (r) => [solo({ ...jobOf(r), asks: true }), supervised(r, 2), solo(jobOf(r))] },
  { weight: 1, orders: (r) => [solo({ ...jobOf(r), steps: 1, asks: true, emits: true, spills: true, cost: 1 })] },
  { weight: 1, orders: (r) => [supervised(r, 6, { max_parallel: 2 }, { millis: 50 })] },
  { weight: 1, orders: (r) => [{ ...supervised(r, 4, {}, { millis: 150 }), cancelAfter: r.between(0, 800) }] },
  { weight: 1, orders: (r) => [endless(r.between(0, 1500))] },
  { weight: 1, orders: (r) => [{ ...solo({ ...jobOf(r), failures: 99 }, { max_retries: 1 }), expected: null }] },
  { weight: 1, orders: (r) => [limited(r, supervised(r, 5, { max_tasks: 4 }))] },
  { weight: 1, orders: (r) => [limited(r, supervised(r, 4, { max_runs: 3 }))] },
  { weight: 1, orders: (r) => [limited(r, supervised(r, 1, { max_rework: 1 }, { drafts: 2 }))] },
  { weight: 1, orders: (r) => [limited(r, hierarchical(r, { max_delegation_depth: 1 }))] },
  { weight: 1, orders: (r) => [limited(r, { ...supervised(r, 4, { max_cost: 9 }, { cost: 3 }), halts: ['quota'] })] },
  // These two race for a quota from several partitions, and so from both runtimes.
  { weight: 1, orders: () => several(5, () => solo({ n: 1, cost: 4000 })) },
  { weight: 1, orders: () => several(4, () => ({ ...solo({ n: 1, millis: 500 }), user: CAPPED })) },
];

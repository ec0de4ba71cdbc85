import { emptyHistory, type Final, type History, type Seen } from '../history.js';

export const [TEAM, CANCELED] = ['a'.repeat(26), 'b'.repeat(26)];
export const CHILD = `${TEAM}-1`;
export const LEASE = 1000;

type Run = Final['runs'][number];
const run = (cause: Run['cause'], outcome: Run['outcome'], started: number, ended: number): Run => ({
  cause,
  outcome,
  started,
  ended,
  fenced: outcome === 'lost',
});

const events = (...rows: [at: number, task_id: string, type: string, run?: number, detail?: string][]): Seen[] =>
  rows.map(([at, task_id, type, run, detail], i) => ({ seq: i + 1, at, task_id, type, run, detail }));

const execution = (id: string, task_id: string, run: number, round: number, step: string, at: number, cost = 0) => ({
  ...{ id, task_id, run, round, step, at, cost },
  ...{ key: `${task_id} ${round} ${step}`, pid: run, throws: false },
});

function tasks(): Final[] {
  const root = { parent_id: null, name: null, reviews: [] };
  return [
    {
      ...{ ...root, task_id: TEAM, root_id: TEAM, session_id: 'one', ref: 'team', state: 'completed' },
      ...{ created: 0, version: 1, result: { value: 42, run: 1, steps: ['join'] }, cost: 4 },
      runs: [run('initial', 'submitted', 10, 1900)],
      steps: [{ id: 'join', ended: 1890 }],
    },
    {
      ...{ task_id: CHILD, root_id: TEAM, parent_id: TEAM, session_id: 'one', name: 'part', state: 'accepted' },
      ...{ created: 20, version: 2, result: { value: 42, run: 3, steps: ['redone'] } },
      runs: [
        run('initial', 'lost', 30, 1100),
        run('retry', 'submitted', 1600, 1700),
        run('rework', 'submitted', 1750, 1800),
      ],
      reviews: [
        { version: 1, decision: 'rework' },
        { version: 2, decision: 'accept' },
      ],
      steps: [
        { id: 'first', ended: 50 },
        { id: 'second', ended: 1650 },
        { id: 'redone', ended: 1790 },
      ],
    },
    {
      ...{ ...root, task_id: CANCELED, root_id: CANCELED, session_id: 'two', ref: 'canceled', state: 'canceled' },
      ...{ created: 2000, version: 0, result: null, cost: 0, steps: [] },
      runs: [run('initial', 'canceled', 2010, 2100)],
    },
  ];
}

const ofTheTeam = () =>
  events(
    [0, TEAM, 'task.queued'],
    [10, TEAM, 'task.running', 1],
    [20, CHILD, 'task.queued'],
    [20, TEAM, 'task.waiting', 1],
    [30, CHILD, 'task.running', 1],
    [60, CHILD, 'output', 1, 'run 1'],
    [1100, CHILD, 'run.ended', 1, 'lost'],
    [1100, CHILD, 'task.queued'],
    [1600, CHILD, 'task.running', 2],
    [1660, CHILD, 'output', 2, 'run 2'],
    [1700, CHILD, 'task.submitted', 2],
    [1750, CHILD, 'task.running', 3],
    [1800, CHILD, 'task.submitted', 3],
    [1850, TEAM, 'task.running', 1],
    [1860, CHILD, 'task.accepted'],
    [1900, TEAM, 'task.completed', 1],
  );

const ofTheCanceled = () =>
  events(
    [2000, CANCELED, 'task.queued'],
    [2010, CANCELED, 'task.running', 1],
    [2100, CANCELED, 'run.ended', 1, 'canceled'],
    [2100, CANCELED, 'task.canceled'],
  );

/**
 * For the checker's tests. A team's child loses its worker in the middle of a step, and is then sent back once. A second
 * root is refused, and a third is canceled. Every limit is used up exactly.
 */
export function cleanHistory(): History {
  const [user, halts] = ['ann', []];
  const limits = { max_tasks: 2, max_runs: 4, max_cost: 3, max_rework: 1, max_retries: 1 };
  const all = { ...limits, max_delegation_depth: 1, max_parallel: 1 };
  const quotas = [
    { tenant: 'acme', cost: { limit: 3, per: '10s' } },
    { user, active_tasks: 1 },
  ];
  return {
    ...emptyHistory(),
    setup: [{ seed: 1, lease: LEASE, timed: true, quotas }],
    submissions: [
      { ref: 'team', user, halts, limits: all, expected: 42, task_id: TEAM, acknowledged: 5 },
      { ref: 'refused', user, halts, limits: {}, expected: 2, refused: true },
      { ref: 'canceled', user, halts, limits: {}, expected: null, task_id: CANCELED, acknowledged: 2005 },
    ],
    told: [
      { task_id: TEAM, at: 1905, state: 'completed', result: { value: 42, run: 1, steps: ['join'] } },
      { task_id: CANCELED, at: 2105, state: 'canceled', result: null },
    ],
    moves: [{ task_id: CANCELED, move: 'cancel', sent: 2095, confirmed: 2105 }],
    readings: [
      { session_id: 'one', live: true, resumed: 1, events: ofTheTeam() },
      { session_id: 'one', live: false, resumed: 0, events: ofTheTeam() },
      { session_id: 'two', live: false, resumed: 0, events: ofTheCanceled() },
    ],
    executions: [
      execution('first', CHILD, 1, 0, 'step-1', 40),
      execution('cut-short', CHILD, 1, 0, 'step-2', 70, 1),
      execution('second', CHILD, 2, 0, 'step-2', 1610, 1),
      execution('redone', CHILD, 3, 1, 'step-1', 1760, 1),
      execution('join', TEAM, 1, 0, 'join', 1870),
      execution('unaware', CANCELED, 1, 0, 'step-1', 2105 + LEASE),
    ],
    receipts: ['first', 'second', 'redone', 'join'].map((id) => ({ id })),
    tasks: tasks(),
    faults: [{ kind: 'kill-worker', target: 'worker-1', redundant: true, began: 100, healed: 1500, probes: [[], []] }],
  };
}

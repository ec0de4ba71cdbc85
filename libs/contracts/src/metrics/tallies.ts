import type { Figures, Percentiles, Stats, StatsRange } from './stats.js';
import { TASK_OUTCOMES } from './stats.js';
import { RUN_OUTCOMES } from '../tasks/task.js';

// How history is stored: for each step, fields whose numbers add up. Part of the stored format.

/** Such as `tasks:failed`, `runs:lost`, `cost`, or `latency_ms:31` for the durations in one bin. */
export type Tally = Record<string, number>;

/** What one runtime has seen of one tenant, in one step of the shortest range. */
export interface StepTally {
  tenant: string;
  at: number;
  sums: Tally;
  /** By partition. */
  backlogs: Tally;
}

export interface StatsApi {
  /** A writer numbers its requests upwards, so one can be sent again safely. */
  recordStats: (request: { writer: string; number: number; steps: StepTally[] }) => null;
  stats: (request: { tenant: string; range: StatsRange }) => Stats;
}

type Timed = 'latency_ms' | 'queue_ms' | 'run_ms';

/** Each bin ends this many times later than the one before. Bin 0 holds what took no time. */
const GROWTH = 1.125;

export const binField = (what: Timed, millis: number): string =>
  `${what}:${millis < 1 ? 0 : 1 + Math.ceil(Math.log(millis) / Math.log(GROWTH))}`;

const middleOf = (bin: number): number => (bin === 0 ? 0 : Math.round((2 * GROWTH ** (bin - 1)) / (GROWTH + 1)));

function percentilesIn(tally: Tally, what: Timed): Percentiles | null {
  const bins = Object.entries(tally)
    .filter(([field]) => field.startsWith(`${what}:`))
    .map(([field, count]) => ({ bin: Number(field.slice(what.length + 1)), count }))
    .sort((a, b) => a.bin - b.bin);
  const total = bins.reduce((sum, { count }) => sum + count, 0);
  const at = (percent: number): number => {
    let seen = 0;
    return middleOf(bins.find(({ count }) => (seen += count) * 100 >= total * percent)?.bin ?? 0);
  };
  return total > 0 ? { p50: at(50), p95: at(95), p99: at(99) } : null;
}

export function figuresOf(tally: Tally): Figures {
  const counts = <Name extends string>(group: string, names: readonly Name[]): Record<Name, number> =>
    Object.fromEntries(names.map((name) => [name, tally[`${group}:${name}`] ?? 0])) as Record<Name, number>;
  return {
    tasks: counts('tasks', ['created', 'halted', ...TASK_OUTCOMES]),
    runs: counts('runs', RUN_OUTCOMES),
    latency_ms: percentilesIn(tally, 'latency_ms'),
    queue_ms: percentilesIn(tally, 'queue_ms'),
    run_ms: percentilesIn(tally, 'run_ms'),
    backlog: tally.backlog ?? 0,
    cost: Number((tally.cost ?? 0).toFixed(9)),
  };
}

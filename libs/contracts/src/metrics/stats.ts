import type { RunOutcome } from '../tasks/task.js';

// A tenant's history, as `GET /v1/stats` gives it.

/** Each range, with the length of its steps. Part of the stored format. */
export const STATS_STEPS = { '15m': '10s', '1h': '1m', '6h': '5m', '24h': '15m', '7d': '2h' } as const;
export type StatsRange = keyof typeof STATS_STEPS;
export const STATS_RANGES = Object.keys(STATS_STEPS) as StatsRange[];

/** How a task can end. A child that is accepted counts as `completed`. */
export const TASK_OUTCOMES = ['completed', 'failed', 'rejected', 'canceled'] as const;
export type TaskOutcome = (typeof TASK_OUTCOMES)[number];

/** In milliseconds, each within 10% of the true value. */
export interface Percentiles {
  p50: number;
  p95: number;
  p99: number;
}

/** What happened in a span of time. Percentiles are null if there was nothing to measure. */
export interface Figures {
  /** Roots that were created, halted or came to an end. */
  tasks: Record<'created' | 'halted' | TaskOutcome, number>;
  /** Runs that ended, those of children included. */
  runs: Record<RunOutcome, number>;
  /** From a root's creation to its completion. */
  latency_ms: Percentiles | null;
  /** From a turn's being queued to its claim. */
  queue_ms: Percentiles | null;
  /** From a run's start to its end. */
  run_ms: Percentiles | null;
  /** The most turns that were seen waiting for a worker's claim. */
  backlog: number;
  cost: number;
}

export interface StatsPoint extends Figures {
  /** When its step begins. */
  at: string;
}

export interface Stats {
  range: StatsRange;
  step_ms: number;
  /** One for each step, oldest first. The last step is still under way. */
  points: StatsPoint[];
  /** Over the whole range. */
  total: Figures;
}

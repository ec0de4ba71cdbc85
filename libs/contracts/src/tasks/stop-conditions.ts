import { parseDuration } from '../common/duration.js';

export interface StopConditions {
  /** A duration: the time during which some turn is running. */
  budget?: string;
  /** A duration: calendar time since the task was created. */
  deadline?: string;
  /** In whatever unit the steps state their `cost`. */
  max_cost?: number;
  /** How many levels of delegation may lie below the task. */
  max_delegation_depth?: number;
  /** The task itself is one of them. */
  max_tasks?: number;
  /** A run that an answer resumes is not counted. */
  max_runs?: number;
  /** How often one task may be sent back. */
  max_rework?: number;
  /** How many turns in a row one task may take while nothing in the tree gets a step, a result or an acceptance. */
  max_stalled_turns?: number;
  /** How many failed or lost runs of one task are tried again. It fails that task, and halts nothing. */
  max_retries?: number;
  /** How many turns of a tree may be running or in a work queue at once. Only a root's counts. */
  max_parallel?: number;
}

/** What a person can raise. */
export type Limits = Omit<StopConditions, 'max_parallel'>;

/** What halts a tree. */
export type Condition = Exclude<keyof Limits, 'max_retries'>;

/** Part of the stored format, as a tree stores only the limits that were named. */
export const DEFAULT_LIMITS: Limits = {
  budget: '24h',
  deadline: '30d',
  max_delegation_depth: 5,
  max_tasks: 10_000,
  max_runs: 30_000,
  max_rework: 3,
  max_stalled_turns: 10,
  max_retries: 2,
};

/** Every turn is held to these, so they are read once. */
const USUAL = new Map([DEFAULT_LIMITS.budget, DEFAULT_LIMITS.deadline].map((text = '') => [text, parseDuration(text)]));

/** A limit as a number: milliseconds for a duration, and Infinity for none. */
export const amountOf = (limit: string | number | undefined): number =>
  typeof limit === 'string' ? (USUAL.get(limit) ?? parseDuration(limit)) : (limit ?? Infinity);

/** What a task and all below it have used. */
export interface Usage {
  /** Against `budget`, up to the last time that no turn was running. */
  running_ms: number;
  /** Set while a turn is running. The time since then counts against `budget` too. */
  running_since?: string;
  /** What is settled, and in full what is only reserved. */
  cost: number;
  tasks: number;
  runs: number;
}

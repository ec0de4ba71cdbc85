import type { TaskArtifact } from './artifacts.js';
import type { Transport } from './channels.js';
import type { Negotiation } from './negotiation.js';
import type { Spilled } from './spilled.js';

export const TASK_STATES = [
  'queued',
  'running',
  'waiting',
  'input_required',
  'submitted',
  'accepted',
  'completed',
  'archived',
  'failed',
  'canceled',
  'rejected',
] as const;
export type TaskState = (typeof TASK_STATES)[number];

const SETTLED: readonly TaskState[] = ['accepted', 'completed', 'archived', 'failed', 'canceled', 'rejected'];

/** Nothing more happens to a settled task until someone acts on it. Every other task is open. */
export function isSettled(state: TaskState): boolean {
  return SETTLED.includes(state);
}

export const RUN_CAUSES = ['initial', 'retry', 'resume', 'rework', 'reassign'] as const;
export type RunCause = (typeof RUN_CAUSES)[number];

export const RUN_OUTCOMES = ['submitted', 'failed', 'lost', 'paused', 'canceled'] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

export const DEFAULT_ENVIRONMENT = 'default';

export interface StopConditions {
  /** How many failed or lost runs of one task are tried again. */
  max_retries?: number;
  /** How many turns of a tree may be running or in a work queue at once. Not for a child. */
  max_parallel?: number;
}

/** What is asked for, and of whom. */
export interface TaskSpec {
  capability?: string;
  agent?: string;
  /** The capability to try if nobody takes the task as it is asked for. */
  fallback?: string;
  goal?: string;
  scope?: unknown;
  input?: unknown;
  constraints?: unknown;
  language?: string;
  /** Of one user's tasks, those with a higher one start first. The default is 0, or that of the root. */
  priority?: number;
  environment?: string;
  known_facts?: unknown[];
  pending_items?: unknown[];
  references?: unknown[];
  stop_conditions?: StopConditions;
}

export interface RootSpec extends TaskSpec {
  team?: string;
  session_id?: string;
  /** `auto` archives the task as soon as it completes. */
  sign_off?: 'manual' | 'auto';
}

export interface ChildSpec extends TaskSpec {
  /** Names of siblings that must be accepted before this task starts. */
  depends_on?: string[];
}

/** A task's terms as the mesh holds them. */
export interface Terms extends RootSpec, ChildSpec, Spilled {
  /** Of an input that is spilled. */
  input_tokens?: number;
  /** Fields that an agent asked for. The handler gets them as part of its input. */
  supplied?: object;
}

export interface Reason {
  code: string;
  message: string;
  /** With `max_input_tokens`: the most that any agent takes, and what the input is estimated at. */
  limit?: number;
  actual?: number;
}

/** What a run hands up. */
export interface ContextPackage<Result = unknown> {
  result: Result;
  confidence?: number | null;
  key_reasoning?: unknown[];
  sources?: unknown[];
  open_questions?: unknown[];
}

/** A submitted context package. */
export interface Output<Result = unknown> extends Required<ContextPackage<Result>>, Spilled {
  context_ref: string;
  version: number;
  /** Set if agents split the task. `result` is then a list, with the result of each of these. */
  parts?: Part[];
}

export interface Part {
  task_id: string;
  agent_id: string;
}

/** An accepted result, whole, or what the leader or a person has confirmed. */
export interface Fact extends ContextPackage {
  /** The name of the task, or that under which it was confirmed. */
  from: string;
  task_id?: string;
  /** An agent or a user. */
  confirmed_by?: string;
}

/** One version of a task's result, with who sent it to whom. */
export interface Package {
  task_id: string;
  origin_agent: string;
  target_agent: string | null;
  payload: Required<ContextPackage> & Spilled;
  context_ref: string;
  timestamp: string;
  version: number;
}

export const HANDOFF_FIELDS = ['goal', 'known_facts', 'pending_items', 'references'] as const;
export type HandoffField = (typeof HANDOFF_FIELDS)[number];

/** What a run is handed down. Fields that the team withholds are empty. */
export interface Handoff {
  goal: string | null;
  scope: unknown;
  known_facts: unknown[];
  pending_items: unknown[];
  references: unknown[];
}

export interface Run {
  run_id: string;
  number: number;
  cause: RunCause;
  agent_id: string;
  agent_version: string;
  /** Null while the run lives. */
  outcome: RunOutcome | null;
  error: string | null;
  policy_version: number | null;
  started_at: string;
  ended_at: string | null;
  /** The kinds of message that its worker sent after the run was lost or canceled. None had any effect. */
  ignored: string[];
}

export interface Question {
  question_id: string;
  question: string;
  /** A JSON Schema that the answer must meet. */
  schema?: Record<string, unknown>;
}

export interface Task<Result = unknown> extends Omit<Terms, 'team'> {
  task_id: string;
  session_id: string;
  root_id: string;
  parent_id: string | null;
  /** What its parent calls it. */
  name: string | null;
  team: string | null;
  /** The team's, if it has one. */
  transport?: Transport;
  owner: string;
  executor: string | null;
  /** The task that accepts or reworks this one. A root is signed off by a person. */
  reviewer: string | null;
  participants: string[];
  state: TaskState;
  reason: Reason | null;
  output: Output<Result> | null;
  runs: Run[];
  negotiations: Negotiation[];
  questions: Question[];
  children: string[];
  artifacts: TaskArtifact[];
  /** On a root: what its leader or a person has confirmed for the tree. */
  confirmed_facts?: Fact[];
  created_at: string;
  updated_at: string;
}

export interface TaskFilter {
  state?: TaskState;
  session_id?: string;
  root_id?: string;
  agent?: string;
  /** Those whose run, which has not ended, is on this version. */
  agent_version?: string;
  team?: string;
  owner?: string;
}

export interface PageQuery {
  limit?: number;
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

import type { TaskArtifact } from '../context/artifacts.js';
import type { Transport } from '../channels/channels.js';
import type { InboxRules } from './inbox.js';
import type { Negotiation } from '../directory/negotiation.js';
import type { Permissions, TermName } from '../access/permissions.js';
import type { Sources } from '../teams/plan.js';
import type { Criteria, Review, Revision } from '../teams/review.js';
import type { Spilled } from '../context/spilled.js';
import type { Limits, StopConditions, Usage } from './stop-conditions.js';

export const TASK_STATES = [
  'queued',
  'running',
  'waiting',
  'input_required',
  'auth_required',
  'submitted',
  'accepted',
  'completed',
  'archived',
  'halted',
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

/** Where whoever waits for a task stops waiting. */
export const isAtRest = (state: TaskState): boolean => isSettled(state) || state === 'halted';

export const RUN_CAUSES = ['initial', 'retry', 'resume', 'rework', 'reassign'] as const;
export type RunCause = (typeof RUN_CAUSES)[number];

export const RUN_OUTCOMES = ['submitted', 'failed', 'lost', 'paused', 'canceled'] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

export const DEFAULT_ENVIRONMENT = 'default';

/** What is asked for, and of whom. */
export interface TaskSpec extends Criteria {
  capability?: string;
  agent?: string;
  team?: string;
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
  /** The scope that is delegated: it and all below it have no permission outside these. */
  permissions?: string[];
  /** An agent, `user:NAME`, or `person`. In a peer team it may be several agents. */
  reviewer?: string | string[];
}

export interface RootSpec extends TaskSpec {
  session_id?: string;
  /** `auto` archives the task as soon as it completes. */
  sign_off?: 'manual' | 'auto';
  /** What its team's rules leave open. */
  inbox?: InboxRules;
}

export interface ChildSpec extends TaskSpec {
  /** Names of siblings that must be accepted before this task starts. */
  depends_on?: string[];
  /** Who accepts it in place of the delegator: the runtime by its criteria alone, or the other members of a peer team. */
  review?: 'criteria' | 'peers';
}

/** A task's terms as the mesh holds them. */
export interface Terms extends RootSpec, ChildSpec, Spilled {
  /** Of an input that is spilled. */
  input_tokens?: number;
  /** Fields that an agent asked for. The handler gets them as part of its input. */
  supplied?: object;
  /** Of a task in a plan. */
  input_from?: Sources;
}

export interface Reason {
  code: string;
  message: string;
  /** With `max_input_tokens` or a stop condition: what is allowed, and what it would take. */
  limit?: number;
  actual?: number;
  /** With `not_permitted`: the term that refused. */
  term?: TermName;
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
  /** The version that it started under. Null if its tenant had no policy. */
  policy_version: number | null;
  permissions: Permissions;
  cost: number;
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
  /** What it is about. The answer holds for this and nothing else. */
  about?: unknown;
  /** Set if it asks for a permission, which only someone who holds it can grant. */
  permission?: string;
}

/** A version of a result that waits for a person's review. */
export interface ReviewRequest {
  version: number;
  to: string;
}

/** From a member of the team, or from a person. */
export interface Message<Data = unknown> {
  /** An agent, or `user:NAME`. */
  from: string;
  /** The task that sent it. Null for a person. */
  task_id: string | null;
  data: Data;
  timestamp: string;
}

/** What was done to a task from outside its run, other than a review. */
export interface MoveMade {
  move: 'answer' | 'cancel' | 'hand_over' | 'message' | 'reassign' | 'resume' | 'retry';
  /** An agent, `user:NAME`, or `expiry`. */
  by: string;
  detail?: string;
  timestamp: string;
}

/** Who did what to a task. Each list is oldest first. */
export interface Trail {
  reviews: Review[];
  revisions: Revision[];
  moves: MoveMade[];
}

export interface Task<Result = unknown> extends Omit<Terms, 'team' | 'reviewer'>, Trail {
  task_id: string;
  session_id: string;
  root_id: string;
  parent_id: string | null;
  /** What its parent calls it. */
  name: string | null;
  /** The nearest, at or above it. */
  team: string | null;
  /** That of the root's team, if it has one. */
  transport?: Transport;
  owner: string;
  executor: string | null;
  /** Who was named, or else the task that delegated it. */
  reviewer: string | string[] | null;
  participants: string[];
  state: TaskState;
  reason: Reason | null;
  output: Output<Result> | null;
  /** `output` rests on something that was reworked, and is being redone. */
  stale?: true;
  /** The criteria that `output` misses. */
  unmet?: string[];
  /** On a root, and on a task that narrows its limits: those in force, and what is used of them. */
  limits?: Limits;
  usage?: Usage;
  runs: Run[];
  negotiations: Negotiation[];
  questions: Question[];
  review_request?: ReviewRequest;
  children: string[];
  artifacts: TaskArtifact[];
  /** On a root: what its leader or a person has confirmed for the tree. */
  confirmed_facts?: Fact[];
  created_at: string;
  updated_at: string;
}

export interface PageQuery {
  limit?: number;
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

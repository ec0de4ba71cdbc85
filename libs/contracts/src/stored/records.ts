import type { Team } from '../directory/directory.js';
import type { Citation, Failure } from './journal.js';
import type { NegotiationRecord } from '../directory/negotiation.js';
import type { PermissionGrant } from '../access/permissions.js';
import type { Inspection } from '../teams/review.js';
import type { Spilled } from '../context/spilled.js';
import type { Condition, Limits } from '../tasks/stop-conditions.js';
import type { ContextPackage, Message, Part, Question, Reason } from '../tasks/task.js';
import type { RunCause, RunOutcome, TaskState } from '../tasks/task.js';

// The stored format. A session and a tree are each a flat map from field to JSON record, so that a commit writes
// the few records that changed. A change here needs a new FORMAT and a migration.

export interface SessionRecord {
  format: number;
  tenant: string;
  session_id: string;
  /** Who submitted its first root. */
  owner: string;
  /** The number of the last event. */
  seq: number;
  /** When that event happened. */
  at: number;
  roots: number;
  /** How many of them are not settled. */
  open: number;
  /** How many of them have been removed. */
  removed?: number;
  /** Its events are numbered from after this. Lower numbers may have been those of an earlier session of its id. */
  after?: number;
}

/** A run of event numbers. */
export type Span = [first: number, last: number];

/** What is fixed when a root is created. */
export interface TreeRecord {
  format: number;
  tenant: string;
  session_id: string;
  owner: string;
  /** The team as it stood then. */
  team?: Team;
  /** Its place among the session's roots, from 1. */
  number: number;
  /** The session's last event before it. */
  after: number;
  digest?: string;
}

/** Counts across a tree. */
export interface TallyRecord {
  children: number;
  questions: number;
  /** The questions and reviews that wait for a person. */
  open_questions: number;
  /** When that count last changed, or the tree was halted or resumed. */
  changed_at?: number;
}

/** The limits of a root, or of a task that narrows them, and what that task and all below it have used. */
export interface AccountRecord {
  limits: Limits;
  tasks: number;
  runs: number;
  cost: number;
  /** Of `budget`, up to `since`. */
  millis: number;
  /** How many turns are running, and since when some has been. */
  running: number;
  since?: number;
  /** Of a root: rises with each step, result, acceptance and move. */
  progress?: number;
}

/** What waits for a person. */
export interface Addressed {
  to: string;
  at: number;
  /** When `default` takes effect. */
  due?: number;
  default?: unknown;
}

export interface Halt extends Addressed {
  reason: Reason & { code: Condition | 'quota' };
  /** The task whose limit it is. */
  account: string;
  /** The task that met it, and how much more that wanted. */
  task_id: string;
  wanted: number;
}

export interface Route {
  agent_id: string;
  version: string;
  capability: string;
  environment: string;
  model?: string;
  /** Its worker must answer the offer before a run starts. */
  evaluates?: true;
}

export interface RunRecord {
  cause: RunCause;
  agent_id: string;
  version: string;
  started_at: number;
  ended_at?: number;
  outcome?: RunOutcome;
  error?: string;
  /** The schema that it failed on. */
  violated?: Failure['violated'];
  ignored?: string[];
  cost?: number;
}

export interface TurnRecord {
  turn_id: string;
  queue: string;
  queued_at: number;
  /** The tree's place in line: when it last came to have a turn, and the session's last event then. */
  ticket: [at: number, seq: number];
  /** A root's first, which waits for its user's rate. */
  paced?: true;
  /** It starts a run, where other turns go on with one. */
  starts?: true;
  /** See `Work.suspect`. */
  suspect?: true;
  /** The team that metrics count it under. */
  team?: string;
  claim?: { worker: string; claim_id: string };
  /** How many pieces of its output have been numbered. */
  emitted?: number;
}

export interface JournalMarks {
  length: number;
  /** Entries up to here belong to earlier rounds. */
  round_start: number;
  /** Entries up to here that are marked `redo` are void. */
  retried: number;
  /** See `Grant.replayed`. */
  replayed?: number;
  /** A run in a worker's cache that has seen no more than this waits for calls that were never taken. */
  uncached?: number;
  /** Its length when the task last delegated. */
  delegated?: number;
  /** This round began because a result that the last was given went stale. */
  started_over?: true;
}

/** A child's tie to its parent. */
export interface Link {
  parent_id: string;
  name: string;
  /** The parent's round that last asked for it. */
  round: number;
  /** Which resolution the parent asked for last. */
  nth: number;
  digest: string;
  /** The results of `depends_on` that it started from. */
  basis?: Citation[];
  /** How many of the tree's confirmed facts it started from. */
  facts?: number;
  /** The parent's code supplies what an agent asks for. Otherwise a person does. */
  supplies?: true;
  /** Set on a part of a split task: the agents that split it, from the top. */
  splitters?: string[];
  /** Set on a task that reviews its parent: the version of the result. */
  reviews?: number;
  /** The start of each reason for rework that the parent has given in this round. Null made it start over. */
  reworks?: (string | null)[];
  /** Those that it gave before it started over, and has not come to again. */
  made?: Link['reworks'];
}

/** Outside work that nobody waits for any more. It stays until a worker says that it has canceled it. */
interface Cancellation {
  route: Route;
  handle: unknown;
  /** How often a worker has been asked, and when one is next. */
  tries: number;
  due: number;
}

export interface TaskRecord {
  task_id: string;
  link?: Link;
  /** Never `halted`: a halted root has `halt`, over the state that it will go on from. */
  state: TaskState;
  reason?: Reason;
  /** When the two last changed. */
  since: number;
  /** Of a root that is over: when its tree is removed. */
  remove_at?: number;
  /** The nearest team at or above it, with the task that it was given, unless that is the root. */
  team?: { name: string; task_id: string };
  /** It has no runs: the runtime leads its children by its team's plan. */
  planned?: true;
  /** The agent that it was handed over or reassigned to, and how many runs it had by then. */
  assignee?: { agent_id: string; capability?: string; runs: number; handed_over?: true };
  route?: Route;
  /** A claim that needed no answer is not listed, as the first run tells of it. */
  negotiations?: NegotiationRecord[];
  /** How many of them were over when it was last revived. Those bar no agent. */
  negotiated?: number;
  /** It has no runs: its two children do its work, and their results are its own. */
  split?: true;
  created_at: number;
  updated_at: number;
  /** The number of the event that announced its state. */
  event: number;
  runs: RunRecord[];
  /** Why its next run will start. */
  cause: RunCause;
  turn?: TurnRecord;
  turns: number;
  /** Retries used in this round. */
  retries: number;
  retry_at?: number;
  /** Each rework starts a new round. */
  round: number;
  /** How many of them a reviewer asked for. */
  reworks?: number;
  feedback?: string;
  stale?: true;
  /** The criteria that its latest submission misses. */
  unmet?: string[];
  /** How many turns it has taken since the tree's `progress` came to this. */
  stalled?: { progress: number; turns: number };
  /** A limit kept it from going on. On resume it tries again, and a run does so from the top. */
  blocked?: true;
  /** The number of its latest submission, or 0. */
  version: number;
  children: number;
  journal: JournalMarks;
  /** How many entries this round has proposed for the team's memory. */
  proposals?: number;
  sleeps?: { key: string; due: number }[];
  /** One without the `key` of a call asks for the input that an agent needs. */
  questions?: (Question & Addressed & { key?: string })[];
  receives?: { key: string; due?: number }[];
  grants?: PermissionGrant[];
  /** Outside work that its steps have started, and that still matters. */
  handles?: { step: string; handle: unknown }[];
  cancellations?: Cancellation[];
  /** Set while a person is to review it. */
  review?: Addressed & { message: string };
  /** Set while the rules wait for its spilled result to be read, to hold it to its criteria. */
  fetch_at?: number;
  /** Of a root: the users, other than its owner, to whom anything in its tree has been addressed. */
  people?: string[];
  /** Of a root. */
  halt?: Halt;
  /** Of a root that has completed, failed or been rejected. */
  ended?: Addressed;
  /** The earliest that its `budget` or `deadline` can run out. */
  check_at?: number;
}

export interface OutputRecord extends ContextPackage, Spilled {
  parts?: Part[];
  /** Only where the task has criteria. */
  inspection?: Inspection;
  version: number;
  round: number;
  agent_id: string;
  at: number;
}

/** What stands under one of a parent's names for children. */
export interface NameRecord {
  task_id?: string;
  dependents?: string[];
}

/** The items from `first` to `last` are in a queue. */
export interface QueueRecord {
  first: number;
  last: number;
}

/** A message, or a task that waits for one. */
export type QueueItem = Message | string;

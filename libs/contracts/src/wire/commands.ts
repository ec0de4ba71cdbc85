import type { Transport } from '../channels/channels.js';
import type { Bearer } from '../tasks/ids.js';
import type { Call, Failure, JournalPage } from '../stored/journal.js';
import type { Verdict } from '../directory/negotiation.js';
import type { Said } from '../tasks/overview.js';
import type { Criteria, Fetched } from '../teams/review.js';
import type { Spilled } from '../context/spilled.js';
import type { Limits } from '../tasks/stop-conditions.js';
import type { ContextPackage, Handoff, RunCause, Task, TaskSpec, Terms } from '../tasks/task.js';
import type { TaskTrace, Traced } from './trace.js';
import type { Why } from '../tasks/why.js';

export interface CreateCommand extends Said {
  type: 'create';
  task_id: string;
  by: Bearer;
  session_id: string;
  spec: Terms;
  /** Tells a repeated request from another one under the same idempotency key. */
  digest?: string;
  /** The sender will wait for the task, and so needs no reply but null if it is new. */
  waits?: true;
}

export type Move =
  | { type: 'cancel' }
  /** With `version`, a review holds only if that is still the latest. */
  | { type: 'accept'; version?: number }
  | { type: 'retry' }
  /** Without `agent`, to the current version of its own. */
  | { type: 'reassign'; agent?: string }
  | { type: 'resume'; stop_conditions?: Limits }
  | { type: 'message'; data: unknown }
  | { type: 'confirm'; name?: string; fact: unknown }
  | ({ type: 'rework'; reason: string; version?: number } & Criteria)
  | { type: 'answer'; question_id: string; answer: unknown };

/** A person's move. It is made once per `message_id`, however often it arrives. */
export type MoveCommand = Move & Said & { task_id: string; by: Bearer; message_id: string };

/** Changes nothing. It goes to the runtime, which has the whole tree and the dispatcher. */
export interface WhyCommand {
  type: 'why';
  task_id: string;
  by: Bearer;
}

interface AboutTurn {
  task_id: string;
  /** Also the fencing token: a turn is granted to one claim, once. */
  turn_id: string;
}

/** The runtime takes `worker` from the subject that the message came on. */
interface FromWorker extends AboutTurn {
  worker: string;
}

export interface ClaimCommand extends FromWorker {
  type: 'claim';
  /** Tells a repeated claim from a second one for a duplicate message. */
  claim_id: string;
  /** The queue that the work came from. A turn that was moved to another cannot be claimed from the old one. */
  queue: string;
  /** How much of the journal the worker still holds, from an earlier turn. */
  cached?: { run_id: string; seen: number; tree?: Assignment['tree'] };
}

/** Answers the offer that a claim was granted. With any decision but `accept`, that ends the turn. */
export interface RespondCommand extends FromWorker {
  type: 'respond';
  verdict: Verdict;
  /** With `partial`: what the agent will do, and the rest. */
  parts?: [own: Terms, rest: Terms];
}

export interface Progress {
  calls: Call[];
  /** `first` is the place of `texts[0]` in the turn's output. */
  output?: { first: number; texts: string[] };
  /** The journal position that the worker has read up to. */
  seen: number;
  /** The highest position that the handler has been given. */
  reached: number;
}

export interface ReportCommand extends FromWorker, Progress {
  type: 'report';
}

export type Ending =
  | { as: 'suspended' }
  /** The worker is going away. The run goes on elsewhere, and no retry is used. */
  | { as: 'released' }
  | { as: 'submitted'; package: ContextPackage & Spilled }
  | { as: 'failed'; error: Failure };

export interface EndCommand extends FromWorker, Progress {
  type: 'end';
  ending: Ending;
}

/** The work behind a handle is canceled. `turn_id` is that of the `Work`, and names no turn. */
export interface CanceledCommand extends FromWorker {
  type: 'canceled';
  agent_id: string;
  handle: unknown;
}

export type WorkerCommand = ClaimCommand | RespondCommand | ReportCommand | EndCommand | CanceledCommand;

/** What the runtime tells its own rules. */
export type ClockCommand =
  /** Some timer of the task is due. */
  | { type: 'tick'; task_id: string; fetched?: Fetched }
  /** The turn's worker has been silent for a lease. */
  | ({ type: 'expire' } & AboutTurn)
  /** The turn's queue may no longer be the right one. */
  | ({ type: 'reroute' } & AboutTurn);

export type Command = CreateCommand | MoveCommand | WhyCommand | WorkerCommand | ClockCommand;

/** The agreement, as its executor sees it. */
export interface Agreement
  extends Pick<TaskSpec, 'goal' | 'scope' | 'constraints' | 'language' | 'priority'>, Criteria {
  task_id: string;
  session_id: string;
  root_id: string;
  parent_id: string | null;
  capability: string;
  environment: string;
  team: string | null;
  /** The task was given to that team, so its executor answers for the team's result. */
  leads?: true;
  /** The team's, for calls to tools and to outside agents. */
  transport?: Transport;
  owner: string;
}

export interface RunInfo {
  run_id: string;
  number: number;
  cause: RunCause;
}

/** All that a run starts from. */
export interface Assignment extends Spilled {
  task: Agreement;
  run: RunInfo;
  input: unknown;
  supplied?: object;
  handoff: Handoff;
  feedback: string | null;
  previous?: Required<ContextPackage>;
  round: number;
  context_cap: number;
  /** A policy or a scope binds the run, so it must ask before it reads an artifact. */
  guarded?: true;
  /** Tells its tree from a removed one that had the same ids: the session's last event before it. */
  tree: number;
}

/** The answer to a claim. */
export interface Grant {
  /** Left out when the worker's cached run is this one. */
  assignment?: Assignment;
  /** The assignment is only on offer, and no run starts until the worker has accepted it. */
  offer?: true;
  journal: JournalPage;
  /** Earlier turns ran the handler up to this position, and emitted its output. Null if none did. */
  replayed: number | null;
  lease: number;
  /** The runtime's shell adds it. */
  trace?: TaskTrace;
}

export type ReplyTo<C> = C extends { type: 'claim' }
  ? Grant
  : C extends { type: 'report' }
    ? JournalPage
    : C extends CreateCommand | MoveCommand
      ? Task | null
      : C extends WhyCommand
        ? Why
        : null;

/** A turn that waits for a worker. */
export interface Work extends AboutTurn, Traced {
  format: number;
  partition: number;
  offered_at: number;
  /** The task's last try after a lost run. It may be what kills workers, so no two such turns share one. */
  suspect?: true;
  /** In place of a turn: outside work to cancel. It takes no claim, as doing it twice does no harm. */
  cancel?: { capability: string; handle: unknown };
}

/** Sent to a worker without a guarantee. Its next heartbeat brings the same news. */
export interface Notice {
  turn_id: string;
  /** `wake`: the journal has grown. `revoke`: the claim has ended. */
  type: 'wake' | 'revoke';
}

/** No worker's slot is idle for want of its answer, so it gives way to claims and steps. */
export const canWait = (type: unknown): boolean => type === 'create' || type === 'end';

import type {
  Act,
  Debit,
  Directory,
  EventRecord,
  Identity,
  MemoryFiling,
  Notice,
  Overdraft,
  PendingTurn,
  Records,
  TaskRecord,
  Work,
} from '#contracts';
import type { Hold } from './dispatch/turn.js';
import type { Measurement } from './measure.js';
import type { Observations } from './negotiation/observations.js';
import type { Removal, Retention } from './retention.js';

/** What is stored of one tree and its session. Either may be empty. */
export interface Facts {
  session: Records;
  tree: Records;
}

/** What the rules ask of the dispatcher. */
export interface Gate {
  hasOffered: (turnId: string) => boolean;
  /** How many turns of a queue are waiting or running. */
  turnsIn: (queue: string) => number;
  /** What keeps a turn from a worker. Nothing, if it is claimed or not known. */
  holdOn: (turnId: string) => Hold | undefined;
  /** Throws if the user's channel is full. */
  assertRoom: (by: Identity) => void;
}

/** All else that a rule may know. */
export interface World {
  now: number;
  lease: number;
  /** How long a completed root waits for sign-off, unless its own rules say. */
  sign_off_after: number;
  /** Without it, trees stay. */
  retention?: Retention;
  directory: (tenant: string) => Directory;
  gate: Gate;
  /** The debits that the ledger has refused, by id. */
  overdrafts?: ReadonlyMap<string, Overdraft>;
}

export interface TaskChange {
  before: TaskRecord | undefined;
  after: TaskRecord;
}

/** What a command comes to. The changes must be on disk before any of the rest leaves the runtime. */
export interface Decision {
  /** The records to write, by field. */
  session: ReadonlyMap<string, unknown>;
  tree: ReadonlyMap<string, unknown>;
  /** The task records among them. */
  tasks: TaskChange[];
  /** For the audit, and for team memory. Both are written with the records. */
  observations: Observations[];
  filings: MemoryFiling[];
  /** For metrics and history, which learn them only after the commit. */
  measurements: Measurement[];
  acts: { tenant: string; act: Act }[];
  /** The decision holds only if the ledger takes these. */
  debits: Debit[];
  events: EventRecord[];
  /** The turns that are new, or have moved to another queue. The dispatcher offers them. */
  queued: PendingTurn[];
  notices: { worker: string; notice: Notice }[];
  /** They go straight to their queues. One that is lost is sent again by its timer. */
  cancellations: ({ queue: string } & Pick<Work, 'task_id' | 'turn_id' | 'cancel'>)[];
  /** Set if the whole tree leaves. */
  removal?: Removal;
  /** The answer for the sender, or a `Refusal`. */
  reply: unknown;
}

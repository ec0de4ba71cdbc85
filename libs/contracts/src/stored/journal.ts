import type { Artifact } from '../context/artifacts.js';
import type { AgentQuery, JsonSchema } from '../directory/directory.js';
import type { MemoryProposal } from '../context/memory.js';
import type { TermName } from '../access/permissions.js';
import type { Criteria } from '../teams/review.js';
import type { Spilled } from '../context/spilled.js';
import type { Output, Reason, Terms } from '../tasks/task.js';

/** Something thrown, in a form that can be stored and thrown again. */
export interface Failure {
  name: string;
  message: string;
  code?: string;
  retryable?: boolean;
  /** The capability's own schema that was not met. */
  violated?: 'input' | 'result';
  /** Of a refusal by policy: the term that caused it. */
  term?: TermName;
}

export interface AskOptions {
  /** The user who must answer. */
  to?: string;
  /** What is to be approved. If it differs on a later try, the question is asked again. */
  about?: unknown;
  /** A duration. After it, `default` is the answer. Without one, `ask` throws an error with the code `expired`. */
  expires_in?: string;
  default?: unknown;
}

export interface AuthorizeOptions extends Pick<AskOptions, 'to'> {
  /** Tells the person what it is for. */
  reason?: string;
  /** A duration. After it, `authorize` throws an error with the code `expired`. */
  expires_in?: string;
}

/** What a step says of work that goes on outside the mesh. */
export interface Holding {
  /** The handle of what it has started. */
  holds?: unknown;
  /** The names of the steps whose work is over. */
  releases?: string[];
}

/** A named `ctx` call. Its answer is the journal entry under `keyOf(call)`. */
export type Call =
  /** `settled` is what it really cost, and corrects the reservation whose `nth` is `reserved`. */
  | ({ kind: 'step'; name: string; value?: unknown; error?: Failure; settled?: number; reserved?: number } & Spilled &
      Holding)
  /** Comes before each try of a step that is paid or needs a permission. Past a limit on cost it gets no answer. */
  | { kind: 'reserve'; name: string; nth: number; cost: number; permission?: string }
  | { kind: 'delegate'; name: string; task: Terms; digest: string; supplies?: true }
  /** `nth` numbers the resolution that is asked for. The first one, 0, answers `delegate`. */
  | ({ kind: 'rework'; name: string; nth: number; reason: string } & Criteria)
  /** Answers the need of a child or of its part, if only with no `value`, and likewise asks for a resolution. */
  | { kind: 'supply'; name: string; nth: number; task_id: string; value?: object }
  /** `nth` numbers the resolution that is accepted. */
  | { kind: 'accept'; name: string; nth: number }
  /** `nth` counts the times that it was asked before. */
  | ({ kind: 'ask'; name: string; nth?: number; question: string; schema?: JsonSchema } & AskOptions)
  | ({ kind: 'authorize'; name: string; permission: string } & AuthorizeOptions)
  | { kind: 'send'; name: string; to: string; value: unknown }
  /** Is answered with a `Message`, or with null after `millis`. */
  | { kind: 'receive'; name: string; millis?: number }
  /** Is answered only if it is refused. Otherwise the claim ends. */
  | { kind: 'hand_over'; name: string; to: string; note?: string }
  | { kind: 'sleep'; name: string; millis: number }
  /** Makes it the next version of `as`. */
  | { kind: 'artifact'; name: string; as: string; value?: Artifact; error?: Failure }
  | { kind: 'confirm'; name: string; value: unknown }
  | { kind: 'propose'; name: string; proposal: MemoryProposal }
  /** The rest have no name of their own, so `nth` counts those of one kind and `name`. */
  | { kind: 'get'; name: string; nth: number }
  | { kind: 'set'; name: string; nth: number; value?: unknown }
  | { kind: 'discover'; name: string; nth: number; query: AgentQuery }
  /** A page of facts, from the tasks after the one with this ordinal. */
  | { kind: 'facts'; name: string; nth: number; after: number }
  /** A page of the log of the task that `name` names. */
  | { kind: 'log'; name: string; nth: number; after: number }
  /** Asks whether the run has the permission `name`, for an access that the rules do not see. */
  | { kind: 'use'; name: string; nth: number }
  /** Asks which of these the run has. It is no use of any. */
  | { kind: 'permitted'; name: string; nth: number; permissions: string[] }
  /** The task's own artifact of that name. */
  | { kind: 'locate'; name: string; nth: number; version?: number }
  /** What lies outside the tree. The runtime's shell reads `value` from state. */
  | ({ kind: 'history'; name: string; nth: number; limit: number; value?: unknown } & Spilled)
  | { kind: 'recall'; name: string; nth: number; query: string; limit: number; value?: unknown };

export type CallOf<Kind extends Call['kind']> = Extract<Call, { kind: Kind }>;

export function keyOf({ kind, name, nth }: { kind: Call['kind']; name: string; nth?: number }): string {
  // All that a parent hears of one child is numbered in one row.
  const row = kind === 'rework' || kind === 'supply' ? 'delegate' : kind;
  return `${row}:${JSON.stringify(name)}${nth === undefined ? '' : `:${nth}`}`;
}

export function resolutionKey(name: string, nth: number): string {
  return keyOf({ kind: 'delegate', name, nth: nth || undefined });
}

/** How a child came back to its parent. */
export type Resolution =
  | { task_id: string; state: 'submitted' | 'accepted'; output: Output; reason: null; unmet?: string[] }
  | { task_id: string; state: 'failed' | 'rejected' | 'canceled'; output: null; reason: Reason };

/** What an agent needs to know before it takes a task. */
export interface Need {
  task_id: string;
  agent_id: string;
  fields: string[];
  reason: string | null;
}

/** One version of a task's result. */
export interface Citation {
  task_id: string;
  version: number;
}

/** The answer to one call. Replay delivers entries in the order of their positions. */
export interface Entry extends Spilled {
  position: number;
  key: string;
  value?: unknown;
  error?: Failure;
  /** The accepted results that belong in a page of facts. */
  cites?: Citation[];
  /** Set on what a retry does again: a step that threw, a child that failed or was rejected. */
  redo?: true;
}

export interface JournalPage {
  entries: Entry[];
  /** The position read up to. */
  through: number;
  /** The last position in the journal. */
  length: number;
}

/** What a task's `context_ref` leads to. */
export interface TaskLog extends Spilled {
  input: unknown;
  items: Entry[];
  next_cursor: string | null;
}

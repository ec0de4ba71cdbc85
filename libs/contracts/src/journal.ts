import type { JsonSchema } from './directory.js';
import type { ChildSpec, Output, Reason } from './task.js';

/** Something thrown, in a form that can be stored and thrown again. */
export interface Failure {
  name: string;
  message: string;
  code?: string;
  retryable?: boolean;
}

/** A named `ctx` call. Its answer is the journal entry under `keyOf(call)`. */
export type Call =
  | { kind: 'step'; name: string; value?: unknown; error?: Failure }
  | { kind: 'delegate'; name: string; task: ChildSpec; digest: string }
  /** `nth` numbers the resolution that is asked for. The first one, 0, answers `delegate`. */
  | { kind: 'rework'; name: string; nth: number; reason: string }
  /** `nth` numbers the resolution that is accepted. */
  | { kind: 'accept'; name: string; nth: number }
  /** `nth` counts the times that it was asked before. */
  | { kind: 'ask'; name: string; nth?: number; question: string; schema?: JsonSchema }
  | { kind: 'sleep'; name: string; millis: number }
  /** Session calls have no name of their own, so `nth` counts those of one kind and key. */
  | { kind: 'get'; name: string; nth: number }
  | { kind: 'set'; name: string; nth: number; value?: unknown }
  /** The runtime's shell reads `value` from state. */
  | { kind: 'history'; name: string; nth: number; limit: number; value?: unknown };

export type CallOf<Kind extends Call['kind']> = Extract<Call, { kind: Kind }>;

export function keyOf({ kind, name, nth }: { kind: Call['kind']; name: string; nth?: number }): string {
  return `${kind}:${JSON.stringify(name)}${nth === undefined ? '' : `:${nth}`}`;
}

export function resolutionKey(name: string, nth: number): string {
  return keyOf(nth === 0 ? { kind: 'delegate', name } : { kind: 'rework', name, nth });
}

/** How a child came back to its parent. */
export type Resolution =
  | { task_id: string; state: 'submitted'; output: Output; reason: null }
  | { task_id: string; state: 'failed' | 'rejected' | 'canceled'; output: null; reason: Reason };

/** The answer to one call. Replay delivers entries in the order of their positions. */
export interface Entry {
  position: number;
  key: string;
  value?: unknown;
  error?: Failure;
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
export interface TaskLog {
  input: unknown;
  items: Entry[];
  next_cursor: string | null;
}

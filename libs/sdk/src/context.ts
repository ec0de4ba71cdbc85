import type { Agreement, ChildSpec, Handoff, HistoryItem, Output, Reason, RunInfo } from '#contracts';
import type { Parsed, Schema } from './agent.js';

interface Review<Result> {
  task_id: string;
  /** Accepts the result. Only now do the tasks that depend on it start. */
  accept: () => Promise<void>;
  /** Sends it back with a reason, and resolves when the child comes back again. */
  rework: (reason: string) => Promise<Draft<Result>>;
}

/** A child that has come back. Only a submitted one can be accepted or reworked. */
export type Draft<Result = unknown> = Review<Result> &
  (
    | { state: 'submitted'; output: Output<Result>; reason: null }
    | { state: 'failed' | 'rejected' | 'canceled'; output: null; reason: Reason }
  );

export interface SessionContext {
  /** The session's earlier root tasks, oldest first: the latest `limit` of them (20 by default). */
  history: (options?: { limit?: number }) => Promise<HistoryItem[]>;
  get: (key: string) => Promise<unknown>;
  /** `undefined` removes the key. */
  set: (key: string, value: unknown) => Promise<void>;
}

/** A run's way to the mesh. Whatever has a name is recorded under it, and is not done twice. */
export interface Context {
  readonly task: Agreement;
  readonly run: RunInfo;
  readonly handoff: Handoff;
  /** The reviewer's reason for rework. */
  readonly feedback: string | null;
  /** Aborts when the task is canceled, or this worker loses or gives up its claim. */
  readonly signal: AbortSignal;
  readonly session: SessionContext;
  /** Runs `fn` and stores its result as JSON. The key is the same on every try, until the task is reworked. */
  step: <T>(name: string, fn: (step: { idempotency_key: string }) => T | Promise<T>) => Promise<T>;
  /** Creates a child, and waits on no worker until it comes back. */
  delegate: <Result = unknown>(name: string, task: ChildSpec) => Promise<Draft<Result>>;
  /** Waits on no worker for a person's answer. */
  ask: <S = unknown>(name: string, question: { question: string; schema?: S & Schema }) => Promise<Parsed<S>>;
  /** Waits on no worker for a duration such as `30s` or `3d`. */
  sleep: (name: string, duration: string) => Promise<void>;
  /** Sends progress output to the session, in order. A handler that emits a great deal should await it. */
  emit: (text: string) => Promise<void>;
}

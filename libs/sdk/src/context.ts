import type {
  AgentListing,
  AgentQuery,
  Agreement,
  Artifact,
  AuthorizeOptions,
  ChildSpec,
  ContextPackage,
  Fact,
  Handoff,
  HistoryItem,
} from '#contracts';
import type { MemoryEntry, MemoryProposal, Need, Output, Reason, RunInfo, TaskArtifact } from '#contracts';
import type { AskOptions, Criteria, Message } from '#contracts';
import type { Parsed, Schema } from './agent.js';
import type { ToolsContext } from './tools.js';

interface Reviewable<Result, Back> {
  task_id: string;
  /** Accepts the result. Only now do the tasks that depend on it start. */
  accept: () => Promise<void>;
  /** Sends it back with a reason, and with new criteria if any. It resolves when the child comes back again. */
  rework: (reason: string, criteria?: Criteria) => Promise<Draft<Result, Back>>;
}

/** A child that has come back. Only a submitted one can be accepted or reworked. */
export type Draft<Result = unknown, Back = 'submitted'> = Reviewable<Result, Back> &
  (
    | { state: Back; output: Output<Result>; reason: null; unmet?: string[] }
    | { state: 'failed' | 'rejected' | 'canceled'; output: null; reason: Reason }
  );

/** A task that its delegator does not review. It comes back accepted. */
type Reviewed = ChildSpec & (Required<Pick<ChildSpec, 'review'>> | Required<Pick<ChildSpec, 'reviewer'>>);

export interface DelegateOptions {
  /**
   * Gives the fields that an agent needs before it takes the task. It may use `ctx`, and runs again on replay.
   * If it gives none, the next agent is tried. Without it, a person is asked.
   */
  supply?: (need: Need) => object | undefined | Promise<object | undefined>;
}

/** What a step's function is given. */
export interface Step {
  /** The same on every try, until the task is reworked. */
  idempotency_key: string;
  /** Says what the step really cost. The last call counts, also if the step then throws. */
  settle: (cost: number) => void;
  /**
   * Notes work that the step has left running elsewhere. If the task is canceled, fails or starts over before that
   * is released, a worker gives the handle to the capability's `cancel`. A result releases all.
   */
  hold: (handle: unknown) => void;
  /** Says that the work which the step of this name held is over. */
  release: (step: string) => void;
}

type Content = string | Uint8Array | AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;
/** A function is called only if the artifact is not stored yet, so a replay opens no file. */
export type ArtifactData = Content | (() => Content | Promise<Content>);

/** Each of these reads it from the start. Only `stream` does so without holding all of it. */
export interface OpenArtifact extends Artifact {
  stream: () => AsyncIterable<Uint8Array>;
  bytes: () => Promise<Uint8Array>;
  text: () => Promise<string>;
  json: () => Promise<unknown>;
}

interface ArtifactsContext {
  /** Stores the next version of the task's artifact `as`, which is `name` by default. */
  put: (name: string, data: ArtifactData, options?: { media_type?: string; as?: string }) => Promise<TaskArtifact>;
  /** Takes a reference, an artifact, or the name of one of the task's own. */
  get: (which: string | Pick<Artifact, 'ref'>, options?: { version?: number }) => Promise<OpenArtifact>;
}

interface FactsContext {
  /** What the leader or a person has confirmed, and the results that this task or one above it has accepted. */
  list: () => Promise<Fact[]>;
  /** For the tree's leader only. Tasks that start later are handed it. */
  confirm: (name: string, fact: unknown) => Promise<void>;
}

interface MemoryContext {
  /** The team's verified entries that have these words, the best match first. The default `limit` is 10. */
  search: (query?: string, options?: { limit?: number }) => Promise<MemoryEntry[]>;
  /** It enters the team's memory only if this task's result is accepted. */
  propose: (name: string, entry: string | MemoryProposal) => Promise<void>;
}

interface SessionContext {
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
  /** The result that was sent back. */
  readonly previous: Required<ContextPackage> | null;
  /** Aborts when the task is canceled, or this worker loses or gives up its claim. */
  readonly signal: AbortSignal;
  readonly session: SessionContext;
  readonly artifacts: ArtifactsContext;
  readonly facts: FactsContext;
  readonly memory: MemoryContext;
  readonly tools: ToolsContext;
  /** The agents that this run could delegate to, in its own environment unless the query names another. */
  discover: (query?: AgentQuery) => Promise<AgentListing[]>;
  /**
   * Runs `fn` and stores its result as JSON. `cost` is the most that it may cost, and is reserved before it runs.
   * If the run lacks `permission`, it throws an error with the code `not_permitted`, and `fn` is not called.
   */
  step: <T>(
    name: string,
    fn: (step: Step) => T | Promise<T>,
    options?: { cost?: number; permission?: string },
  ) => Promise<T>;
  /** Creates a child, and waits on no worker until it comes back. */
  delegate: {
    <Result = unknown>(name: string, task: Reviewed, options?: DelegateOptions): Promise<Draft<Result, 'accepted'>>;
    <Result = unknown>(name: string, task: ChildSpec, options?: DelegateOptions): Promise<Draft<Result>>;
  };
  /** Waits on no worker for a person's answer. */
  ask: <S = unknown>(
    name: string,
    question: { question: string; schema?: S & Schema } & AskOptions,
  ) => Promise<Parsed<S>>;
  /** Unless the run has the permission, waits on no worker for a person to grant it to this task. A refusal throws. */
  authorize: (name: string, request: { permission: string } & AuthorizeOptions) => Promise<true>;

  /** `to` is a task of the team, the name of a child or a sibling, `parent`, or a member. */
  send: (name: string, to: string, data: unknown) => Promise<void>;
  /** Waits on no worker for the oldest message to this task, or else to its agent. After `timeout` it gives null. */
  receive: {
    <Data = unknown>(name: string): Promise<Message<Data>>;
    <Data = unknown>(name: string, options?: { timeout?: string }): Promise<Message<Data> | null>;
  };
  /** Makes another member of a peer team the executor of this task. It throws if that is refused. */
  handOver: (name: string, to: string, options?: { note?: string }) => Promise<never>;
  /** Waits on no worker for a duration such as `30s` or `3d`. */
  sleep: (name: string, duration: string) => Promise<void>;
  /** Sends progress output to the session, in order. A handler that emits a great deal should await it. */
  emit: (text: string) => Promise<void>;
}

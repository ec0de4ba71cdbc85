import type { EventBody, InboxFilter, InboxItem, Page, Policy, RootSpec, Task, TaskFilter, TeamFile } from '#contracts';
import type { Agent, Client } from '#sdk';

export interface TestMeshOptions {
  /** The default exports of agent modules: each is an agent or an array of them. */
  agents: (Agent | Agent[])[];
  /** What team files hold. Each must have its `team.name`. */
  teams?: TeamFile[];
  /** What a policy file holds under `policy`. It is version 1. */
  policy?: Policy;
  /** Calls each handler from the top on every turn, as happens when the turn goes to another worker. */
  replay?: boolean;
  /** How long a call waits, in real time, for a step to end. Then it leaves the step running. The default is `3s`. */
  patience?: string;
}

export type TestEvent = EventBody & { task_id: string; timestamp: string };

type Moves = 'answer' | 'accept' | 'rework' | 'resume' | 'cancel' | 'retry' | 'reassign' | 'message' | 'confirm';

/** Each method resolves once nothing more can run, and throws a refusal as the client does. */
export interface TestMesh extends Pick<Client, Moves | 'why'> {
  /** Gives the task as it then stands: settled, halted, or waiting for a person or the clock. */
  run: <Result = unknown>(spec: RootSpec) => Promise<Task<Result>>;
  /** The same as `run`. */
  submit: TestMesh['run'];
  get: <Result = unknown>(taskId: string) => Promise<Task<Result>>;
  /** A task's latest child of that name. More names lead further down. */
  child: <Result = unknown>(taskId: string, name: string, ...further: string[]) => Promise<Task<Result>>;
  /** Newest first, children included, on one page. */
  list: (query?: Omit<TaskFilter, 'idle_for'>) => Promise<Page<Task>>;
  /** What waits for the caller or, for the administrator, for anyone. Oldest first, on one page. */
  inbox: (query?: InboxFilter) => Promise<Page<InboxItem>>;
  /** The events so far of a task and all below it. */
  events: (taskId: string) => Promise<TestEvent[]>;
  /** What a task and all below it have emitted so far. */
  output: (taskId: string) => Promise<string[]>;
  artifacts: {
    put: (data: string | Uint8Array, options?: { media_type?: string }) => Promise<{ ref: string }>;
    /** Takes a reference, or a task's name for it. */
    get: (which: string | { task_id: string; name: string; version?: number }) => Promise<{
      bytes: () => Promise<Uint8Array>;
      text: () => Promise<string>;
      json: <T = unknown>() => Promise<T>;
    }>;
  };
  /** Makes the next version of the policy. Runs that have started keep theirs. */
  putPolicy: (file: { policy: Policy }) => Promise<void>;
  /** Moves the clock on by a duration such as `3d`. Each timer fires at its own time, and what it starts runs then. */
  advance: (duration: string) => Promise<void>;
  /** The same mesh, for a user who is no administrator. */
  as: (user: string) => TestMesh;
}

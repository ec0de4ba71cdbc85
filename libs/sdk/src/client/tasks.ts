import { isAtRest, unspill } from '#contracts';
import type { Criteria, InboxFilter, InboxItem, Limits, Package, Page, PageQuery, RootSpec } from '#contracts';
import type { Session, SessionEvent, Spilled, Task, TaskSearch, TaskSummary, TreePage, Why } from '#contracts';
import type { ArtifactsClient } from './artifacts.js';
import { get, millisOf, pathTo, post } from './calls.js';
import type { Call, Gateway } from './gateway.js';
import { POLL_MILLIS, request } from './request.js';
import { run, type RunOptions } from './run.js';
import { carriesTask, stream, type StreamOptions } from './stream.js';

interface WaitOptions {
  /** Resolves once the task settles or halts, anything in its tree needs a person, or this duration is up. */
  wait?: string;
  signal?: AbortSignal;
}

/** `run`, `submit`, `get` and `package` fetch a result that was too large to travel with its task. */
export interface TasksClient {
  /** Submits a task and resolves once it has halted or settled, failed or not. Its team's `transport.human` says how. */
  run: <Result = unknown>(spec: RootSpec, options?: RunOptions) => Promise<Task<Result>>;
  /** The same `idempotency_key` gives the same task. */
  submit: <Result = unknown>(
    spec: RootSpec,
    options?: WaitOptions & { idempotency_key?: string },
  ) => Promise<Task<Result>>;
  get: <Result = unknown>(taskId: string, options?: WaitOptions) => Promise<Task<Result>>;
  /** What the task waits for, what was refused, and which command would move it. */
  why: (taskId: string) => Promise<Why>;
  /** By default newest first, children included. A page may be short, or empty, and still have a cursor. */
  list: (query?: TaskSearch & PageQuery) => Promise<Page<Task>>;
  /** The same tasks as small rows, without inputs, results or runs. */
  summaries: (query?: TaskSearch & PageQuery) => Promise<Page<TaskSummary>>;
  /** The whole tree that a task is in, as small rows. `watch` on its root goes on from `after`. */
  tree: (taskId: string, query?: { cursor?: string }) => Promise<TreePage>;
  cancel: (taskId: string) => Promise<Task>;
  /** With `version`, it is refused if the task has submitted a later one. */
  accept: (taskId: string, options?: { version?: number }) => Promise<Task>;
  /** Criteria that are given replace the task's. */
  rework: (taskId: string, reason: string, options?: { version?: number } & Criteria) => Promise<Task>;
  retry: (taskId: string) => Promise<Task>;
  /** Without `agent`, moves the run that is under way to its own agent's current version. */
  reassign: (taskId: string, options?: { agent?: string }) => Promise<Task>;
  /** Lets a halted tree go on, under the limits that are given. */
  resume: (taskId: string, limits?: Limits) => Promise<Task>;
  /** Leaves a message for an open task, which reads it with `ctx.receive`. */
  message: (taskId: string, data: unknown) => Promise<Task>;
  /** What waits for the caller or, for an administrator or a viewer, for anyone. What blocks work comes first. */
  inbox: (query?: InboxFilter & PageQuery) => Promise<Page<InboxItem>>;
  /** Confirms a fact for the task's tree. It replaces an earlier one of the same `name`. */
  confirm: (taskId: string, fact: unknown, options?: { name?: string }) => Promise<Task>;
  /** Takes the task that asks, or its root. */
  answer: (taskId: string, questionId: string, answer: unknown) => Promise<Task>;
  /** The latest version of a task's result, or the one named. */
  package: (taskId: string, query?: { version?: number }) => Promise<Package>;
  session: (sessionId: string, query?: PageQuery) => Promise<Session>;
  /** The events of a task's tree. The last one settles the task, and carries it as `task`. */
  watch: (taskId: string, options?: StreamOptions) => AsyncIterableIterator<SessionEvent>;
  /** The events of a session, without end. */
  events: (sessionId: string, options?: StreamOptions) => AsyncIterableIterator<SessionEvent>;
}

async function waitFor(gateway: Gateway, call: Call, { wait, signal }: WaitOptions): Promise<Task> {
  const end = performance.now() + millisOf(wait);
  for (;;) {
    const start = performance.now();
    const waitMillis = Math.min(end - start, POLL_MILLIS);
    const task = await request<Task>(gateway, call, { signal, waitMillis: Math.max(0, waitMillis) });
    // A question deep in the tree does not show on the task. The sign of it is an answer that comes early.
    const early = performance.now() - start < waitMillis / 2;
    if (isAtRest(task.state) || early || waitMillis < POLL_MILLIS) return task;
    call = get(pathTo('tasks', task.task_id));
  }
}

export function tasksClient(gateway: Gateway, artifacts: ArtifactsClient): TasksClient {
  const read = <T>(path: string, query?: object): Promise<T> => request(gateway, get(path, query));
  const move = async (taskId: string, name: string, body: object = {}): Promise<Task> =>
    request(gateway, post(pathTo('tasks', taskId, name), body));
  const fetchSpilled = (whole: Spilled, signal?: AbortSignal): Promise<void> =>
    unspill(whole, async (ref) => (await artifacts.get(ref, { signal })).json());
  const withResult = async <Result>(pending: Promise<Task>, { signal }: WaitOptions): Promise<Task<Result>> => {
    const task = await pending;
    if (task.output) await fetchSpilled(task.output, signal);
    return task as Task<Result>;
  };

  return {
    run: (spec, options = {}) => withResult(run(gateway, spec, options), options),
    submit: async (spec, options = {}) =>
      withResult(waitFor(gateway, post('/v1/tasks', spec, options.idempotency_key), options), options),
    get: async (taskId, options = {}) => withResult(waitFor(gateway, get(pathTo('tasks', taskId)), options), options),
    why: async (taskId) => read(pathTo('tasks', taskId, 'why')),
    list: (query) => read('/v1/tasks', query),
    summaries: (query) => read('/v1/tasks/summaries', query),
    tree: async (taskId, query) => read(pathTo('tasks', taskId, 'tree'), query),
    cancel: (taskId) => move(taskId, 'cancel'),
    accept: (taskId, options) => move(taskId, 'accept', options),
    rework: (taskId, reason, options) => move(taskId, 'rework', { ...options, reason }),
    retry: (taskId) => move(taskId, 'retry'),
    reassign: (taskId, options) => move(taskId, 'reassign', options),
    resume: (taskId, limits) => move(taskId, 'resume', { stop_conditions: limits }),
    message: (taskId, data) => move(taskId, 'messages', { data }),
    inbox: (query) => read('/v1/inbox', query),
    confirm: (taskId, fact, options) => move(taskId, 'confirm', { fact, name: options?.name }),
    answer: (taskId, question_id, answer) => move(taskId, 'answer', { question_id, answer }),
    package: async (taskId, query) => {
      const found = await read<Package>(pathTo('tasks', taskId, 'package'), query);
      await fetchSpilled(found.payload);
      return found;
    },
    session: async (sessionId, query) => read(pathTo('sessions', sessionId), query),
    watch: (taskId, options = {}) => stream(gateway, get(pathTo('tasks', taskId, 'events')), options, carriesTask),
    events: (sessionId, options = {}) =>
      stream(gateway, get(pathTo('sessions', sessionId, 'events')), options, () => false),
  };
}

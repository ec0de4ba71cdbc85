import { isAtRest, questionView } from '#contracts';
import type {
  Page,
  Question,
  ReviewRequest,
  RootSpec,
  Semantics,
  SessionEvent,
  Task,
  TaskState,
  TeamFile,
} from '#contracts';
import { get, pathTo, post } from './calls.js';
import { HandbrainError } from './error.js';
import type { Call, Gateway } from './gateway.js';
import { POLL_MILLIS, request } from './request.js';
import { pause } from './retry.js';
import { carriesTask, stream } from './stream.js';

const OUTAGES = ['unreachable', 'unavailable'];
const FIRST_POLL_MILLIS = 50;
const SLOWEST_POLL_MILLIS = 2000;
/** A search of a large tree is costly, so polling rests this many times as long as the search took. */
const REST_PER_SEARCH = 10;

export interface RunOptions {
  /** The same key gives the same task. */
  idempotency_key?: string;
  /** Stops following, by throwing its reason. The task goes on. */
  signal?: AbortSignal;
  /** Is told the task's id once it is known. Under S1 that is when the first wait ends. */
  onStart?: (taskId: string) => void;
  /** Is told once of each question in the tree, and is awaited. The run goes on when someone answers. */
  onQuestion?: (question: Question) => unknown;
  /** The same for each result in the tree that a person is to review. */
  onReview?: (review: ReviewRequest & { task_id: string }) => unknown;
  /** Is told each event of the tree, under S2 and S4. */
  onEvent?: (event: SessionEvent) => void;
  /** Is told when the connection is lost and when it is back. */
  onConnection?: (connected: boolean) => void;
}

type Follow = (gateway: Gateway, submit: Call, options: RunOptions) => Promise<Task>;

/** A task that exists is followed through an outage of any length. */
const patient = (gateway: Gateway): Gateway => ({ ...gateway, retryMillis: Infinity });

const FOLLOW: Record<Semantics, Follow> = {
  S1: (gateway, submit, options) => poll(gateway, submit, options, POLL_MILLIS),
  S2: (gateway, submit, options) => read(gateway, submit, options),
  S3: (gateway, submit, options) => poll(gateway, submit, options, 0),
  S4: async (gateway, submit, options) => {
    const { task_id } = await request<Task>(gateway, submit, { signal: options.signal });
    options.onStart?.(task_id);
    return read(patient(gateway), get(pathTo('tasks', task_id, 'events')), options, task_id);
  },
};

/** Submits a task, and follows it until it settles or halts, in the way that its team's `transport.human` names. */
export async function run(gateway: Gateway, spec: RootSpec, options: RunOptions): Promise<Task> {
  const file = spec.team ? await teamFile(gateway, spec.team, options.signal) : undefined;
  return FOLLOW[file?.transport?.human ?? 'S2'](gateway, post('/v1/tasks', spec, options.idempotency_key), options);
}

/** An unknown team is left for the submission to refuse, which names the nearest. */
function teamFile(gateway: Gateway, name: string, signal?: AbortSignal): Promise<TeamFile | undefined> {
  return request<TeamFile>(gateway, get(pathTo('teams', name)), { signal }).catch((error: unknown) => {
    if (error instanceof HandbrainError && error.code === 'not_found') return undefined;
    throw error;
  });
}

async function read(gateway: Gateway, call: Call, options: RunOptions, taskId?: string): Promise<Task> {
  const { signal, onStart, onEvent, onQuestion, onReview } = options;
  const onConnection = (connected: boolean): void => {
    if (taskId !== undefined) options.onConnection?.(connected);
  };
  for await (const event of stream(gateway, call, { signal, onConnection }, carriesTask)) {
    // A tree's first event is its root's.
    if (taskId === undefined && event.type !== 'gap') {
      taskId = event.task_id;
      onStart?.(taskId);
    }
    onEvent?.(event);
    if (event.type === 'question.asked') {
      await onQuestion?.(questionView(event));
    } else if (event.type === 'review.requested') {
      const { task_id, version, to } = event;
      await onReview?.({ task_id, version, to });
    } else if (event.type === 'task.halted') {
      // It may have been resumed since.
      const task = await request<Task>(patient(gateway), get(pathTo('tasks', event.task_id)), { signal });
      if (task.state === 'halted') return task;
    }
    if (event.type !== 'gap' && event.task) return event.task;
  }
  return request(gateway, get(pathTo('tasks', taskId ?? '')), { signal });
}

/** A wait ends at once while a question is open, so even waits need a pause between them. */
async function poll(gateway: Gateway, submit: Call, options: RunOptions, waitMillis: number): Promise<Task> {
  const { signal, onStart, onQuestion, onReview, onConnection } = options;
  const ask = <T>(call: Call, wait = 0): Promise<T> =>
    request(patient(gateway), call, { signal, onConnection, waitMillis: wait });
  const told = new Set<string>();
  const isNews = (id: string): boolean => !told.has(id) && Boolean(told.add(id));
  let task = await request<Task>(gateway, submit, { signal, waitMillis }).catch((error: unknown) => {
    // The mesh went away in the middle of the wait, so the task may well exist.
    if (error instanceof HandbrainError && OUTAGES.includes(error.code)) return ask<Task>(submit, waitMillis);
    throw error;
  });
  onStart?.(task.task_id);
  for (let polls = 0; !isAtRest(task.state); polls++) {
    const start = performance.now();
    const asking = onQuestion
      ? [...(await inState('input_required', task, ask)), ...(await inState('auth_required', task, ask))]
      : [];
    const submitted = onReview ? await inState('submitted', task, ask) : [];
    const rest = (performance.now() - start) * REST_PER_SEARCH;
    for (const question of asking.flatMap(({ questions }) => questions)) {
      if (isNews(question.question_id)) await onQuestion?.(question);
    }
    for (const { task_id, review_request: review } of submitted) {
      if (review && isNews(`${task_id}.v${review.version}`)) await onReview?.({ task_id, ...review });
    }
    const usual = Math.min(FIRST_POLL_MILLIS * 1.5 ** polls, SLOWEST_POLL_MILLIS);
    await pause(Math.min(Math.max(usual, rest), POLL_MILLIS), signal);
    task = await ask(get(pathTo('tasks', task.task_id)), waitMillis);
  }
  return task;
}

/** A task shows only what it asks for itself, and the inbox only what is for the caller. */
async function inState(state: TaskState, root: Task, ask: (call: Call) => Promise<Page<Task>>): Promise<Task[]> {
  if (root.children.length === 0) return [root];
  const tasks: Task[] = [];
  let cursor: string | undefined;
  do {
    const page = await ask(get('/v1/tasks', { root_id: root.task_id, state, limit: 500, cursor }));
    tasks.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return tasks;
}

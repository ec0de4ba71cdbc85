import { hash, randomUUID } from 'node:crypto';
import { isSettled, parseDuration } from '#contracts';
import type { AgentListing, Package, Page, PageQuery, RootSpec, Session, SessionEvent } from '#contracts';
import type { Task, TaskFilter, Team, TeamFile } from '#contracts';
import { HandbrainError } from './error.js';
import type { Call, Gateway } from './gateway.js';
import { request } from './request.js';
import { stream, type StreamOptions } from './stream.js';

export interface ClientOptions {
  /** The default is `HANDBRAIN_URL`. */
  url?: string;
  /** The default is `HANDBRAIN_TOKEN`. */
  token?: string;
  /** How long a request is tried again while the mesh is away or busy. The default is `30s`. */
  retry_for?: string;
}

interface WaitOptions {
  /** Resolves once the task settles, anything in its tree needs a person, or this duration is up. */
  wait?: string;
  signal?: AbortSignal;
}

export interface Client {
  /** The same `idempotency_key` gives the same task. */
  submit: <Result = unknown>(
    spec: RootSpec,
    options?: WaitOptions & { idempotency_key?: string },
  ) => Promise<Task<Result>>;
  get: <Result = unknown>(taskId: string, options?: WaitOptions) => Promise<Task<Result>>;
  /** Newest first, children included. */
  list: (query?: TaskFilter & PageQuery) => Promise<Page<Task>>;
  cancel: (taskId: string) => Promise<Task>;
  accept: (taskId: string) => Promise<Task>;
  rework: (taskId: string, reason: string) => Promise<Task>;
  retry: (taskId: string) => Promise<Task>;
  /** Takes the task that asks, or its root. */
  answer: (taskId: string, questionId: string, answer: unknown) => Promise<Task>;
  /** The latest version of a task's result, or the one named. */
  package: (taskId: string, query?: { version?: number }) => Promise<Package>;
  session: (sessionId: string, query?: PageQuery) => Promise<Session>;
  agents: () => Promise<Page<AgentListing>>;
  /** Creates or replaces the team that `team.name` names. */
  putTeam: (file: TeamFile) => Promise<{ team: Team }>;
  /** The events of a task's tree. The last one settles the task, and carries it as `task`. */
  watch: (taskId: string, options?: StreamOptions) => AsyncIterableIterator<SessionEvent>;
  /** The events of a session, without end. */
  events: (sessionId: string, options?: StreamOptions) => AsyncIterableIterator<SessionEvent>;
}

/** A long wait is made of requests this long, as fetch and proxies give up on a slow response. */
const POLL_MILLIS = 25_000;
/** What a header carries unchanged. */
const HEADER_VALUE = /^(?! )[ -~]*(?<! )$/;

const invalid = (message: string): HandbrainError => new HandbrainError(null, 'invalid_request', message);

function millisOf(duration: string | undefined): number {
  try {
    return duration === undefined ? 0 : parseDuration(duration);
  } catch (error) {
    throw invalid((error as Error).message);
  }
}

function gatewayOf(options: ClientOptions): Gateway {
  const { url = process.env.HANDBRAIN_URL, token = process.env.HANDBRAIN_TOKEN, retry_for = '30s' } = options;
  if (!url) throw invalid('The URL of the mesh is missing: set HANDBRAIN_URL');
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw invalid(`${JSON.stringify(url)} is not an http(s) URL`);
  if (!token) throw invalid('The token is missing: set HANDBRAIN_TOKEN');
  if (!HEADER_VALUE.test(token.trim())) throw invalid('The token may hold only printable ASCII');
  return { url: url.trim().replace(/\/+$/, ''), token: token.trim(), retryMillis: millisOf(retry_for) };
}

function pathTo(collection: string, id: string): string {
  // However they are escaped, these would lead to another route.
  if (['', '.', '..'].includes(id)) throw invalid(`${JSON.stringify(id)} is not a name or an id`);
  return `/v1/${collection}/${encodeURIComponent(id)}`;
}

/** Every try of the call has the same key, so the mesh acts on it once. */
function post(path: string, body: object, key: string = randomUUID()): Call {
  const headers = { 'idempotency-key': HEADER_VALUE.test(key) ? key : `sha256:${hash('sha256', key)}` };
  return { method: 'POST', path, headers, body: JSON.stringify(body) };
}

async function waitFor<Result>(gateway: Gateway, call: Call, { wait, signal }: WaitOptions): Promise<Task<Result>> {
  const end = performance.now() + millisOf(wait);
  for (;;) {
    const start = performance.now();
    const waitMillis = Math.min(end - start, POLL_MILLIS);
    const task = await request<Task<Result>>(gateway, call, { signal, waitMillis: Math.max(0, waitMillis) });
    // A question deep in the tree does not show on the task. The sign of it is an answer that comes early.
    const early = performance.now() - start < waitMillis / 2;
    if (isSettled(task.state) || early || waitMillis < POLL_MILLIS) return task;
    call = { method: 'GET', path: pathTo('tasks', task.task_id) };
  }
}

/** A client of a mesh's HTTP API. It retries requests and resumes streams by itself, and repeats nothing. */
export function createClient(options: ClientOptions = {}): Client {
  const gateway = gatewayOf(options);
  const read = <T>(path: string, query: object = {}): Promise<T> =>
    request(gateway, { method: 'GET', path, query: { ...query } });
  const move = async (taskId: string, name: string, body: object = {}): Promise<Task> =>
    request(gateway, post(`${pathTo('tasks', taskId)}/${name}`, body));

  return {
    submit: async (spec, options = {}) => waitFor(gateway, post('/v1/tasks', spec, options.idempotency_key), options),
    get: async (taskId, options = {}) => waitFor(gateway, { method: 'GET', path: pathTo('tasks', taskId) }, options),
    list: (query) => read('/v1/tasks', query),
    cancel: (taskId) => move(taskId, 'cancel'),
    accept: (taskId) => move(taskId, 'accept'),
    rework: (taskId, reason) => move(taskId, 'rework', { reason }),
    retry: (taskId) => move(taskId, 'retry'),
    answer: (taskId, question_id, answer) => move(taskId, 'answer', { question_id, answer }),
    package: async (taskId, query) => read(`${pathTo('tasks', taskId)}/package`, query),
    session: async (sessionId, query) => read(pathTo('sessions', sessionId), query),
    agents: () => read('/v1/agents'),
    putTeam: async (file) => {
      if (!file.team.name) throw invalid('team.name must be given');
      return request(gateway, { method: 'PUT', path: pathTo('teams', file.team.name), body: JSON.stringify(file) });
    },
    watch: (taskId, options = {}) =>
      stream(gateway, `${pathTo('tasks', taskId)}/events`, options, (event) => 'task' in event),
    events: (sessionId, options = {}) =>
      stream(gateway, `${pathTo('sessions', sessionId)}/events`, options, () => false),
  };
}

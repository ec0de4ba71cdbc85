import { isAtRest, parseDuration, unspill } from '#contracts';
import type { ChannelKey, ChannelReport, DeadLetter, Package, Page, PageQuery, Rate } from '#contracts';
import type {
  Criteria,
  InboxFilter,
  InboxItem,
  Limits,
  SignInCode,
  SignInLink,
  TaskSummary,
  TreePage,
  Why,
} from '#contracts';
import type { Resumption, RootSpec, Session, SessionEvent, Spilled, SuspensionView } from '#contracts';
import type { IssuedToken, Me, Task, TaskSearch, TeamFile, TokenInfo, TokenQuery, TokenRequest } from '#contracts';
import { directoryClient, type DirectoryClient } from './agents.js';
import { artifactsClient, type ArtifactsClient } from './artifacts.js';
import { auditTrailClient, type AuditTrailClient } from './audit-trail.js';
import { get, HEADER_VALUE, invalid, pathTo, post, put } from './calls.js';
import type { Call, Gateway } from './gateway.js';
import { memoryClient, type MemoryClient } from './memory.js';
import { POLL_MILLIS, request } from './request.js';
import { rulesClient, type RulesClient } from './rules.js';
import { run, type RunOptions } from './run.js';
import { carriesTask, stream, type StreamOptions } from './stream.js';
import { fetchTrusting } from './tls.js';

export interface ClientOptions {
  /** The default is `HANDBRAIN_URL`. */
  url?: string;
  /** The default is `HANDBRAIN_TOKEN`. */
  token?: string;
  /** A PEM file with the authorities to trust for an https URL. The default is `HANDBRAIN_CA`, or else Node's own. */
  ca_file?: string;
  /** How long a request is tried again while the mesh is away or busy. The default is `30s`. */
  retry_for?: string;
}

interface WaitOptions {
  /** Resolves once the task settles or halts, anything in its tree needs a person, or this duration is up. */
  wait?: string;
  signal?: AbortSignal;
}

/** `run`, `submit`, `get` and `package` fetch a result that was too large to travel with its task. */
export interface Client extends DirectoryClient, AuditTrailClient, RulesClient {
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
  artifacts: ArtifactsClient;
  memory: MemoryClient;
  teams: () => Promise<Page<TeamFile>>;
  team: (name: string) => Promise<TeamFile>;
  /** Creates or replaces the team that `team.name` names. */
  putTeam: (file: TeamFile) => Promise<TeamFile>;
  rates: () => Promise<{ rates: Rate[] }>;
  /** Replaces all rates. */
  putRates: (file: { rates: Rate[] }) => Promise<{ rates: Rate[] }>;
  /** Who the client's token stands for. */
  me: () => Promise<Me>;
  /** The defaults are the caller's tenant, the role `user` and no expiry. */
  createToken: (terms: TokenRequest) => Promise<IssuedToken>;
  /** Those in force, newest first. */
  tokens: (query?: TokenQuery) => Promise<Page<TokenInfo>>;
  revokeToken: (tokenId: string) => Promise<TokenInfo>;
  /** A link to the dashboard that signs in as the client's token, once. */
  signInLink: () => Promise<SignInLink>;
  /** Each class of channel, with its contract and its `limit` deepest and oldest backlogs. */
  channels: (query?: { limit?: number }) => Promise<ChannelReport>;
  /** For a duration, or until it is resumed. */
  suspendChannel: (key: ChannelKey, options?: { for?: string }) => Promise<SuspensionView>;
  resumeChannel: (key: ChannelKey) => Promise<Resumption>;
  /** The commands that the inbox gave up, oldest first. */
  deadLetters: (query?: PageQuery) => Promise<Page<DeadLetter>>;
  replayDeadLetter: (id: string) => Promise<{ id: string }>;
  discardDeadLetter: (id: string) => Promise<{ id: string }>;
  /** The events of a task's tree. The last one settles the task, and carries it as `task`. */
  watch: (taskId: string, options?: StreamOptions) => AsyncIterableIterator<SessionEvent>;
  /** The events of a session, without end. */
  events: (sessionId: string, options?: StreamOptions) => AsyncIterableIterator<SessionEvent>;
}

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
  return {
    url: url.trim().replace(/\/+$/, ''),
    token: token.trim(),
    retryMillis: millisOf(retry_for),
    fetch: fetchTrusting(url, options.ca_file),
  };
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

/** A client of a mesh's HTTP API. It retries requests and resumes streams by itself, and repeats nothing. */
export function createClient(options: ClientOptions = {}): Client {
  const gateway = gatewayOf(options);
  const read = <T>(path: string, query?: object): Promise<T> => request(gateway, get(path, query));
  const move = async (taskId: string, name: string, body: object = {}): Promise<Task> =>
    request(gateway, post(`${pathTo('tasks', taskId)}/${name}`, body));
  const artifacts = artifactsClient(gateway);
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
    why: async (taskId) => read(`${pathTo('tasks', taskId)}/why`),
    list: (query) => read('/v1/tasks', query),
    summaries: (query) => read('/v1/tasks/summaries', query),
    tree: async (taskId, query) => read(`${pathTo('tasks', taskId)}/tree`, query),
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
      const found = await read<Package>(`${pathTo('tasks', taskId)}/package`, query);
      await fetchSpilled(found.payload);
      return found;
    },
    session: async (sessionId, query) => read(pathTo('sessions', sessionId), query),
    ...directoryClient(gateway),
    ...rulesClient(gateway),
    ...auditTrailClient(gateway),
    artifacts,
    memory: memoryClient(gateway),
    teams: () => read('/v1/teams'),
    team: async (name) => read(pathTo('teams', name)),
    putTeam: async (file) => {
      if (!file.team.name) throw invalid('team.name must be given');
      return request(gateway, put(pathTo('teams', file.team.name), file));
    },
    rates: () => read('/v1/rates'),
    putRates: (file) => request(gateway, put('/v1/rates', file)),
    me: () => read('/v1/me'),
    createToken: (terms) => request(gateway, post('/v1/tokens', terms)),
    tokens: (query) => read('/v1/tokens', query),
    revokeToken: async (tokenId) => request(gateway, { method: 'DELETE', path: pathTo('tokens', tokenId) }),
    signInLink: async () => {
      const { code, expires_at } = await request<SignInCode>(gateway, post('/v1/sign-in/codes', {}));
      return { url: `${gateway.url}/#code=${code}`, expires_at };
    },
    channels: (query) => read('/v1/channels', query),
    suspendChannel: (key, options) => request(gateway, post('/v1/channels/suspend', { key, for: options?.for })),
    resumeChannel: (key) => request(gateway, post('/v1/channels/resume', { key })),
    deadLetters: (query) => read('/v1/channels/dead-letters', query),
    replayDeadLetter: async (id) => request(gateway, post(`${pathTo('channels/dead-letters', id)}/replay`, {})),
    discardDeadLetter: async (id) => request(gateway, { method: 'DELETE', path: pathTo('channels/dead-letters', id) }),
    watch: (taskId, options = {}) => stream(gateway, get(`${pathTo('tasks', taskId)}/events`), options, carriesTask),
    events: (sessionId, options = {}) =>
      stream(gateway, get(`${pathTo('sessions', sessionId)}/events`), options, () => false),
  };
}

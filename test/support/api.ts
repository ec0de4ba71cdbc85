import { randomUUID } from 'node:crypto';
import type { Page, RootSpec, SessionEvent, Task, TaskState } from '#contracts';
import { isSettled } from '#contracts';
import { Stream } from './stream.js';
import { until } from './up.js';

export const TOKEN = 'the-token-of-the-tests';

export interface Sending {
  /** Text and bytes go as they are, and anything else as JSON. */
  body?: unknown;
  /** `undefined` leaves a header out. */
  headers?: Record<string, string | undefined>;
}

export interface Reply<Body> {
  status: number;
  headers: Headers;
  body: Body;
}

/** A gateway over plain HTTP, so that no cleverness of the typed client can hide what it does. */
export class Api {
  constructor(
    readonly url: string,
    readonly token: string = TOKEN,
  ) {}

  fetch(method: string, path: string, { body, headers }: Sending = {}): Promise<Response> {
    const all = { authorization: `Bearer ${this.token}`, 'content-type': 'application/json', ...headers };
    return fetch(this.url + path, {
      method,
      headers: Object.entries(all).filter(([, value]) => Boolean(value)),
      body: typeof body === 'string' || body instanceof Buffer ? body : JSON.stringify(body),
    });
  }

  /** One request, whatever comes of it. */
  async send<Body = unknown>(method: string, path: string, sending?: Sending): Promise<Reply<Body>> {
    const response = await this.fetch(method, path, sending);
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: (text ? JSON.parse(text) : null) as Body };
  }

  /** A request that must succeed. It is repeated, under one key, for as long as the mesh says to try again. */
  async call<Body = Task>(method: string, path: string, body?: unknown, key: string = randomUUID()): Promise<Body> {
    const reply = await until(`${method} ${path} is served`, async () => {
      const attempt = await this.send<Body>(method, path, { body, headers: { 'idempotency-key': key } });
      return !attempt.headers.has('retry-after') && attempt;
    });
    if (reply.status >= 400) throw new Error(`${method} ${path}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  get<Body = Task>(path: string): Promise<Body> {
    return this.call<Body>('GET', path);
  }

  submit(spec: RootSpec, key?: string): Promise<Task> {
    return this.call('POST', '/v1/tasks', spec, key);
  }

  async run(spec: RootSpec): Promise<Task> {
    return this.settled(await this.submit(spec));
  }

  task({ task_id }: Pick<Task, 'task_id'>): Promise<Task> {
    return this.get(`/v1/tasks/${task_id}`);
  }

  move({ task_id }: Task, move: 'cancel' | 'accept' | 'retry' | 'rework', body?: object): Promise<Task> {
    return this.call('POST', `/v1/tasks/${task_id}/${move}`, body);
  }

  /** Waits until the task has paused for a question, and answers it. */
  async answer(task: Task, answer: unknown): Promise<Task> {
    const { questions } = await this.reaches(task, 'input_required');
    return this.call('POST', `/v1/tasks/${task.task_id}/answer`, { question_id: questions[0]?.question_id, answer });
  }

  /** All pages of a list. */
  async list(filter: Record<string, string> = {}): Promise<Task[]> {
    const tasks: Task[] = [];
    const query = new URLSearchParams({ limit: '500', ...filter });
    for (;;) {
      const { items, next_cursor } = await this.get<Page<Task>>(`/v1/tasks?${query.toString()}`);
      tasks.push(...items);
      if (next_cursor === null) return tasks;
      query.set('cursor', next_cursor);
    }
  }

  /** The latest task of that name in a tree, once there is one. */
  child({ root_id }: Task, name: string): Promise<Task> {
    return until(`"${name}" exists`, async () => (await this.list({ root_id })).find((task) => task.name === name));
  }

  reaches(task: Task, state: TaskState): Promise<Task> {
    return until(`${task.task_id} is ${state}`, async () => {
      const now = await this.task(task);
      if (now.state !== state && isSettled(now.state)) throw new Error(`Never ${state}: ${JSON.stringify(now)}`);
      return now.state === state && now;
    });
  }

  settled({ task_id }: Task): Promise<Task> {
    return until(`${task_id} is settled`, async () => {
      const now = await this.get(`/v1/tasks/${task_id}?wait=5s`);
      return isSettled(now.state) && now;
    });
  }

  async stream(path: string, lastEventId?: string): Promise<Stream> {
    return new Stream(await this.fetch('GET', path, { headers: { 'last-event-id': lastEventId } }));
  }

  /** The events of a task's tree, from its start until it is settled. */
  async events({ task_id }: Task): Promise<SessionEvent[]> {
    return (await this.stream(`/v1/tasks/${task_id}/events`)).rest();
  }
}

/** Each run as `cause:outcome`. */
export const runsOf = ({ runs }: Task): string[] => runs.map(({ cause, outcome }) => `${cause}:${outcome ?? 'live'}`);

export const sessionPath = (sessionId: string): string => `/v1/sessions/${encodeURIComponent(sessionId)}`;

import { randomUUID } from 'node:crypto';
import {
  AgentCard,
  GetTaskRequest,
  ListTasksRequest,
  Message,
  SendMessageRequest,
  StreamResponse,
  Task,
  TaskPushNotificationConfig,
} from '@a2a-js/sdk';
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import { LegacyJsonRpcTransport, parseLegacyAgentCard } from '@a2a-js/sdk/compat/v0_3/client';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { MESSAGE_FORMAT, range, sessionKeyOf, subjects } from '#contracts';
import type { AuditEntry, IssuedToken, Page, TokenRequest } from '#contracts';
import { Api } from '../support/api.js';
import { Mesh, type Member } from '../support/mesh.js';
import { until } from '../support/up.js';

// What is checked is the JSON on the wire.
interface WirePart {
  text?: string;
  data?: unknown;
  raw?: string;
  url?: string;
}
interface WireMessage {
  messageId: string;
  role: string;
  parts: WirePart[];
  metadata?: { handbrain: Record<string, unknown> };
}
interface WireArtifact {
  name?: string;
  parts: WirePart[];
}
interface Status {
  state: string;
  timestamp: string;
  message?: WireMessage;
}
interface WireTask {
  id: string;
  contextId: string;
  status: Status;
  artifacts?: WireArtifact[];
  history?: WireMessage[];
}
interface Payload {
  task?: WireTask;
  statusUpdate?: { status: Status };
  artifactUpdate?: { artifact: WireArtifact };
}

const BINDINGS = { JSONRPC: JsonRpcTransportFactory, 'HTTP+JSON': RestTransportFactory };
const V1 = { 'a2a-version': '1.0' };
const PUBLIC = 'https://mesh.example/inner';

const mesh = new Mesh();
let second: Member;

const issue = (terms: TokenRequest) => mesh.api.call<IssuedToken>('POST', '/v1/tokens', terms);
const apiOf = async (terms: TokenRequest) => new Api(mesh.api.url, (await issue(terms)).token);

const messageOf = (content: string | object[], more: object = {}) => ({
  messageId: randomUUID(),
  role: 'ROLE_USER',
  parts: typeof content === 'string' ? [{ text: content }] : content,
  ...more,
});
const stateOf = ({ status }: { status: Status }) => status.state.replace('TASK_STATE_', '');
const textOf = ({ status }: { status: Status }) => status.message?.parts[0]?.text;
const resultOf = ({ artifacts }: WireTask) => artifacts?.[0]?.parts[0];

function gist({ task, statusUpdate, artifactUpdate }: Payload) {
  if (artifactUpdate) return `artifact ${artifactUpdate.artifact.name ?? ''}`;
  const update = task ?? statusUpdate ?? { status: { state: '', timestamp: '' } };
  return [task && 'task', stateOf(update), textOf(update)].filter(Boolean).join(' ');
}

/** It also stands for the proxy that the second gateway is told of. */
const fetchAs =
  (api: Api, more: Record<string, string> = {}): typeof fetch =>
  (url, init) => {
    const headers = { ...(init?.headers as object), ...more, authorization: `Bearer ${api.token}` };
    return fetch((url as string | URL).toString().replace(PUBLIC, api.url), { ...init, headers });
  };

/** The stock client. */
async function connect(
  name: string,
  binding: keyof typeof BINDINGS = 'JSONRPC',
  api = mesh.api,
  headers?: Record<string, string>,
) {
  const fetchImpl = fetchAs(api, headers);
  const transports = [new BINDINGS[binding]({ fetchImpl })];
  const factory = new ClientFactory({ transports, cardResolver: new DefaultAgentCardResolver({ fetchImpl }) });
  const client = await factory.createFromUrl(`${api.url}/a2a/${name}/`);
  const request = (content: string | object[], more?: object, configuration?: object) =>
    SendMessageRequest.fromJSON({ message: messageOf(content, more), configuration });
  const wire = (task: Task | Message) => Task.toJSON(task as Task) as WireTask;
  return {
    client,
    request,
    send: async (...sent: Parameters<typeof request>) => wire(await client.sendMessage(request(...sent))),
    stream: (...sent: Parameters<typeof request>) => client.sendMessageStream(request(...sent)),
    subscribe: ({ id }: { id: string }) => client.resubscribeTask({ id, tenant: '' }),
    get: async ({ id }: { id: string }, historyLength?: number) =>
      wire(await client.getTask(GetTaskRequest.fromJSON({ id, historyLength }))),
    cancel: async ({ id }: { id: string }) => wire(await client.cancelTask({ id, tenant: '', metadata: undefined })),
    async list(query: object = {}) {
      const page = await client.listTasks(ListTasksRequest.fromJSON(query));
      return { ...page, tasks: page.tasks.map(wire), ids: page.tasks.map(({ id }) => id) };
    },
  };
}

async function read(stream: AsyncGenerator<StreamResponse>, count = Infinity) {
  const payloads: Payload[] = [];
  while (payloads.length < count) {
    const next = await stream.next();
    if (next.done) break;
    payloads.push(StreamResponse.toJSON(next.value) as Payload);
  }
  return payloads;
}

/** The stock client hides the ids. */
async function events(response: Response, isLast: (payload: Payload) => boolean = () => false) {
  const all: { id?: string; payload: Payload }[] = [];
  for await (const { id, data } of response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream()) ?? []) {
    const payload = JSON.parse(data) as Payload;
    all.push({ id, payload });
    if (isLast(payload)) break;
  }
  return all;
}

const rpc = (api: Api, name: string, method: string, params: object) =>
  api.send('POST', `/a2a/${name}/`, { headers: V1, body: { jsonrpc: '2.0', id: 7, method, params } });

beforeAll(async () => {
  await mesh.start('basic', 'a2a', 'tck');
  second = await mesh.serve('gateway', { HANDBRAIN_PUBLIC_URL: `${PUBLIC}/`, HANDBRAIN_MAX_STREAMS: '4' });
  await mesh.api.call('PUT', '/v1/teams/desk', { team: { leader: 'relay', members: ['asker', 'echo'] } });
});
afterAll(() => mesh.remove());

test("a card comes from the declaration, with the gateway's own URL or its public one", async () => {
  const path = '/a2a/clerk/.well-known/agent-card.json';
  const { body, headers } = await mesh.api.send('GET', path, { headers: V1 });
  expect(AgentCard.toJSON(AgentCard.fromJSON(body))).toEqual(body);
  expect(body).toMatchObject({
    name: 'clerk',
    version: '3',
    skills: [{ id: 'add', description: 'Adds numbers' }, { id: 'shout' }, { id: 'whisper' }],
    supportedInterfaces: range(1, 3).map(() => ({ url: `${mesh.api.url}/a2a/clerk/` })),
    capabilities: { extensions: [{ params: { skills: { add: { input_schema: { required: ['numbers'] } } } } }] },
  });
  const again = await mesh.api.send('GET', path, { headers: { ...V1, 'if-none-match': headers.get('etag') ?? '' } });
  expect(again.status).toBe(304);
  expect(await second.api.get(path.replace('clerk', 'desk'))).toMatchObject({
    url: `${PUBLIC}/a2a/desk/`,
    skills: [{ id: 'relay' }],
  });
  expect((await mesh.api.send('GET', path.replace('clerk', 'nobody'))).status).toBe(404);
});

describe.each(['JSONRPC', 'HTTP+JSON'] as const)('over %s', (binding) => {
  test('a message goes to the skill that it names or first fits, and the package comes back whole', async () => {
    const clerk = await connect('clerk', binding);
    expect(resultOf(await clerk.send('Hello'))).toEqual({ text: 'HELLO' });
    expect(resultOf(await clerk.send('Hello', { metadata: { skillId: 'whisper' } }))).toEqual({ text: 'hello' });
    await expect(clerk.send('Hello', { metadata: { skillId: 'sing' } })).rejects.toThrow('known: add, shout, whisper');

    const task = await clerk.send([{ text: 'For the books' }, { data: { numbers: [1, 2] } }], { contextId: 'sums' });
    const metadata = { handbrain: { confidence: 0.8, sources: ['Sums'] } };
    expect(task).toMatchObject({ contextId: 'sums', artifacts: [{ parts: [{ data: { sum: 3 } }], metadata }] });
    expect(await (await connect('clerk', binding, second.api)).get(task)).toEqual(task);
    expect(await mesh.api.task({ task_id: task.id })).toMatchObject({
      session_id: 'sums',
      goal: 'For the books',
      state: 'archived',
    });
  });

  test('a task shows each of the eight states', async () => {
    const send = async (name: string, ...rest: [string, object?, object?]) =>
      (await connect(name, binding)).send(...rest);
    const [gated, now] = [await connect('gated', binding), { returnImmediately: true }];
    const working = await gated.send('go', {}, now);
    await mesh.marked({ root_id: working.id }, 'started');
    const tasks = [
      await send('echo', 'Hi', { metadata: { handbrain: { environment: 'empty' } } }, now),
      await gated.get(working),
      await send('asker', 'Hi'),
      await send('payer', 'Hi'),
      await send('echo', 'Hi'),
      await send('fails', 'Hi'),
      await gated.cancel(working),
      await send('clerk', 'Hi', { metadata: { skillId: 'add' } }),
    ];
    await mesh.open({ root_id: working.id });
    expect(tasks.map((task) => [stateOf(task), textOf(task)])).toEqual([
      ['SUBMITTED', expect.stringContaining('No worker is serving')],
      ['WORKING', undefined],
      ['INPUT_REQUIRED', 'How many?'],
      ['AUTH_REQUIRED', expect.stringContaining('payments:send')],
      ['COMPLETED', undefined],
      ['FAILED', expect.stringContaining('No such customer')],
      ['CANCELED', 'Canceled by admin'],
      ['REJECTED', expect.stringContaining('must be array')],
    ]);
  });

  test("a question deep in a team is its root's, and a text is read by its schema or refused", async () => {
    const desk = await connect('desk', binding);
    const asked = await desk.send([{ data: { agent: 'asker' } }]);
    const taskId = asked.id;
    expect([stateOf(asked), textOf(asked)]).toEqual(['INPUT_REQUIRED', 'How many?']);
    expect((await desk.list({ status: 'TASK_STATE_INPUT_REQUIRED' })).ids).toEqual([taskId]);
    await expect(desk.send('Several', { taskId })).rejects.toThrow('The answer must be integer');
    await expect(desk.send('7', { taskId, contextId: 'other' })).rejects.toThrow('not of the context');
    await expect(desk.send([{ raw: 'AA==' }], { taskId })).rejects.toMatchObject({
      name: 'ContentTypeNotSupportedError',
    });

    const done = await desk.send('7', { taskId });
    expect(resultOf(done)).toEqual({ data: 7 });
    expect(done.history).toMatchObject([
      { role: 'ROLE_USER', parts: [{ data: { agent: 'asker' } }] },
      { role: 'ROLE_AGENT', parts: [{ text: 'How many?' }] },
      { role: 'ROLE_USER', parts: [{ text: '7' }] },
    ]);
    expect([(await desk.get(done, 1)).history, (await desk.get(done, 0)).history]).toEqual([
      done.history?.slice(2),
      undefined,
    ]);
    for (const late of [() => desk.send('8', { taskId }), () => read(desk.subscribe(done))])
      await expect(late()).rejects.toMatchObject({ name: 'UnsupportedOperationError' });
    await expect(desk.cancel(done)).rejects.toMatchObject({ name: 'TaskNotCancelableError' });
  });

  test("a send's stream ends at each question, and goes on through another gateway", async () => {
    const [here, there] = [await connect('interviewer', binding), await connect('interviewer', binding, second.api)];
    const first = await read(here.stream('Hi'));
    const taskId = first[0]?.task?.id;
    const turns = [first, await read(there.stream('yes', { taskId })), await read(here.stream('No.', { taskId }))];
    expect(turns.map((payloads) => payloads.map(gist))).toEqual([
      ['task SUBMITTED', 'WORKING', 'artifact draft', 'INPUT_REQUIRED Go on?'],
      ['task WORKING', 'WORKING Going on', 'artifact draft', 'INPUT_REQUIRED Sure?'],
      ['task WORKING', 'artifact result', 'artifact draft', 'COMPLETED'],
    ]);
    expect(turns[2]?.[1]?.artifactUpdate?.artifact.parts).toEqual([{ data: [true, false] }]);
  });

  test("another user's, tenant's or agent's task, and a child, look like one that is missing", async () => {
    const owner = await apiOf({ user: 'owner' });
    const own = await connect('desk', binding, owner);
    const task = await own.send([{ data: { agent: 'asker' } }]);
    const as = (api: Api) => ({ fetchImpl: fetchAs(api) });
    const card = await own.client.getAgentCard();
    const failures = async (api: Api, id: string, name = 'desk') => {
      const client = await new BINDINGS[binding](as(api)).create(`${api.url}/a2a/${name}/`, card);
      const [ids, options] = [{ id, taskId: id, tenant: '' }, { serviceParameters: V1 }];
      const calls = [
        client.getTask(ids, options),
        client.cancelTask({ ...ids, metadata: undefined }, options),
        client.resubscribeTask(ids, options).next(),
        client.sendMessage(own.request('1', { taskId: id }), options),
        client.createTaskPushNotificationConfig(
          TaskPushNotificationConfig.fromJSON({ ...ids, url: mesh.api.url }),
          options,
        ),
        client.getTaskPushNotificationConfig(ids, options),
        client.listTaskPushNotificationConfig({ ...ids, pageSize: 0, pageToken: '' }, options),
        client.deleteTaskPushNotificationConfig(ids, options),
      ];
      const outcomes = await Promise.all(calls.map((call) => call.then(String, String)));
      return [...new Set(outcomes.map((text) => text.replace(id, 'ID')))];
    };
    const outcomes = [
      await failures(owner, 'a'.repeat(26)),
      await failures(await apiOf({ user: 'colleague' }), task.id),
      await failures(await apiOf({ tenant: 'other', user: 'owner', role: 'admin' }), task.id),
      await failures(owner, task.id, 'relay'),
      await failures(owner, `${task.id}-1`, 'asker'),
    ];
    expect(outcomes).toEqual(outcomes.map(() => ['TaskNotFoundError: There is no task "ID"']));
    expect(await own.get(task)).toEqual(task);
    await own.cancel(task);
  });
});

test('files come in as artifacts, and go out inline or by URL', async () => {
  const copier = await connect('copier', 'HTTP+JSON', mesh.api, { 'idempotency-key': 'copy' });
  const parts = [
    { raw: btoa('Dear all'), filename: 'letter.txt', mediaType: 'text/plain' },
    { url: 'https://files.invalid/a' },
  ];
  const task = await copier.send(parts, { messageId: 'copy' });
  expect(task.artifacts?.map((one) => one.parts[0])).toMatchObject([
    {
      data: [
        { name: 'letter.txt', size: 8, ref: expect.stringContaining(task.id) },
        { url: 'https://files.invalid/a' },
      ],
    },
    { raw: btoa('Dear all'), filename: 'copy.txt' },
    { filename: 'large.bin' },
  ]);
  const download = async (part?: WirePart) => (await fetchAs(mesh.api)(part?.url ?? '')).text();
  expect(await download(task.artifacts?.[2]?.parts[0])).toHaveLength(2 << 20);
  expect(await download(task.history?.[0]?.parts[0])).toBe('Dear all');
  expect(await copier.send(parts, { messageId: 'copy' })).toEqual(task);
  await expect(copier.send('Another')).rejects.toThrow('from a different body');
});

test('a large result comes as its value, in a stream by chunks', async () => {
  const verbose = await connect('verbose');
  const payloads = await read(verbose.stream('Hi'));
  const pieces = payloads.flatMap(({ artifactUpdate }) => artifactUpdate?.artifact.parts.map(({ text }) => text) ?? []);
  const whole = JSON.stringify(resultOf(await verbose.get({ id: payloads[0]?.task?.id ?? '' }))?.data);
  expect([pieces.length, whole.length, pieces.join('') === whole]).toEqual([3, 2_200_011, true]);

  const parts = ['a', 'b'].map((letter) => ({ text: letter.repeat(2_200_000) }));
  const exact = await read((await connect('echo')).stream([{ data: { a2a: { artifacts: [{ parts }] } } }]));
  const sizes = exact.flatMap(({ artifactUpdate }) => artifactUpdate?.artifact.parts[0]?.text?.length ?? []);
  expect(sizes).toEqual([2_200_000, 2_200_000]);
});

test('an agent can take whole messages, and give exact parts or a direct reply', async () => {
  const tck = await connect('tck');
  const reply = await tck.client.sendMessage(
    tck.request('Hi', { messageId: 'tck-message-response', contextId: 'chat' }),
  );
  expect(Message.toJSON(reply as Message)).toMatchObject({
    contextId: 'chat',
    parts: [{ text: 'Direct message response' }],
  });
  const { id: taskId } = await tck.send('Hi', { messageId: 'tck-input-required' });
  const done = await tck.send('Hi', { taskId, messageId: 'tck-artifact-file' });
  expect(resultOf(done)).toEqual({
    raw: btoa('Generated file content'),
    filename: 'output.txt',
    mediaType: 'text/plain',
  });
});

test('a repeated answer does not answer the next question', async () => {
  const { id: taskId } = await (await connect('interviewer')).send('Hi');
  for (const [key, state] of [
    ['one', 'INPUT_REQUIRED'],
    ['two', 'COMPLETED'],
  ] as const) {
    const keyed = await connect('interviewer', 'JSONRPC', mesh.api, { 'idempotency-key': key });
    const answer = () => keyed.send('yes', { taskId, messageId: 'same' });
    expect([await answer(), await answer()].map(stateOf)).toEqual([state, state]);
  }
});

test("a repeated send's stream shows no question that has been answered", async () => {
  const keyed = await connect('interviewer', 'JSONRPC', mesh.api, { 'idempotency-key': 'again' });
  const { id: taskId } = await keyed.send('Hi', { messageId: 'same' });
  await (await connect('interviewer')).send('yes', { taskId });
  const again = (await read(keyed.stream('Hi', { messageId: 'same' }))).map(gist);
  expect(again.filter((one) => one.startsWith('INPUT_REQUIRED'))).toEqual(['INPUT_REQUIRED Sure?']);
});

test('many questions are shown one by one, oldest first, and any can be named', async () => {
  const pollster = await connect('pollster');
  const asked = await pollster.send('22');
  const taskId = asked.id;
  const stream = pollster.subscribe(asked);
  await read(stream, 1);
  await pollster.send('Last', { taskId, metadata: { handbrain: { question_id: `${taskId}.q22` } } });
  for (const n of range(0, 20)) await pollster.send(`Answer ${n}`, { taskId });
  const payloads = await read(stream);
  expect(payloads.at(-2)?.artifactUpdate?.artifact.parts).toEqual([
    { data: [...range(0, 20).map((n) => `Answer ${n}`), 'Last'] },
  ]);
  expect(payloads.map(gist).slice(-4)).toEqual([
    'INPUT_REQUIRED Question 20',
    'WORKING',
    'artifact result',
    'COMPLETED',
  ]);
});

test('a question that a reassignment drops leaves the stream', async () => {
  const asker = await connect('asker');
  const task = await asker.send('Hi');
  const stream = asker.subscribe(task);
  await read(stream, 1);
  await mesh.api.call('POST', `/v1/tasks/${task.id}/reassign`, { agent: 'deputy' });
  expect((await read(stream)).map(gist)).toEqual(['WORKING', 'artifact result', 'COMPLETED']);
});

test("a send's stream stays open for a permission that is granted elsewhere", async () => {
  const stream = (await connect('payer')).stream('Hi');
  const [first, , asking] = await read(stream, 3);
  const { question_id } = asking?.statusUpdate?.status.message?.metadata?.handbrain ?? {};
  await second.api.call('POST', `/v1/tasks/${first?.task?.id ?? ''}/answer`, { question_id, answer: true });
  expect((await read(stream)).map(gist)).toEqual(['WORKING', 'artifact result', 'COMPLETED']);
});

test('a halt asks for input, a review is still work, and any other message is left for the agent', async () => {
  const [desk, echo, listener] = await Promise.all([connect('desk'), connect('echo'), connect('listener')]);
  const halted = await desk.send([{ data: { agent: 'echo', input: 1 } }], {
    metadata: { handbrain: { stop_conditions: { max_tasks: 1 } } },
  });
  expect(halted.status).toMatchObject({
    state: 'TASK_STATE_INPUT_REQUIRED',
    message: { metadata: { handbrain: { reason: { code: 'max_tasks' } } } },
  });
  await expect(desk.send('no', { taskId: halted.id })).rejects.toThrow('A message to a halted task');
  const resumed = await read(desk.stream([{ data: { stop_conditions: { max_tasks: 2 } } }], { taskId: halted.id }));
  expect(resumed.map(gist)).toEqual(['task WORKING', 'artifact result', 'COMPLETED']);

  const stream = echo.stream('Hi', { metadata: { handbrain: { reviewer: 'person' } } });
  const [first, , review] = await read(stream, 3);
  const id = first?.task?.id ?? '';
  expect([review && gist(review), resultOf(await echo.get({ id }))]).toEqual([
    expect.stringMatching(/^WORKING .* review/),
    undefined,
  ]);
  await mesh.api.call('POST', `/v1/tasks/${id}/accept`);
  expect((await read(stream)).map(gist).slice(-2)).toEqual(['artifact result', 'COMPLETED']);

  const { id: taskId } = await listener.send('Hi', {}, { returnImmediately: true });
  expect(resultOf(await listener.send('News', { taskId }))).toEqual({ text: 'News' });
});

test('a stream resumes after any of its events on another gateway, and its subscription ends with it', async () => {
  const started = await mesh.api.fetch('POST', '/a2a/counter/message:stream', {
    headers: V1,
    body: { message: messageOf('Hi') },
  });
  const head = await events(started, (payload) => gist(payload) === 'WORKING 30');
  const id = head[0]?.payload.task?.id ?? '';
  const isHeard = () =>
    mesh.inNats((_, nats) =>
      nats.request(subjects.events(sessionKeyOf(id), 'milestone'), '{"events":[]}', { timeout: 200 }).then(
        () => true,
        (error: unknown) => !/no responders/i.test(String(error)),
      ),
    );
  await until('the gateway has unsubscribed', async () => !(await isHeard()));

  const after = (last = '') =>
    second.api.fetch('GET', `/a2a/counter/tasks/${id}:subscribe`, { headers: { ...V1, 'last-event-id': last } });
  const [resumed, foreign] = [await after(head.at(-1)?.id), await after('999999.1')];
  expect((await events(foreign, () => true))[0]?.payload.task?.id).toBe(id);
  await mesh.open({ root_id: id });
  const all = [...head, ...(await events(resumed))];
  expect(all.map(({ payload }) => gist(payload))).toEqual([
    'task SUBMITTED',
    'WORKING',
    ...range(1, 100).map((n) => `WORKING ${n}`),
    'artifact result',
    'artifact tally',
    'COMPLETED',
  ]);
  expect(new Set(all.map((event) => event.id)).size).toBe(all.length);
  for (const nth of [0, 101, 102, 103]) expect(await events(await after(all[nth]?.id))).toEqual(all.slice(nth + 1));
  expect((await after(all.at(-1)?.id)).status).toBe(400);
});

test('the id of an event of another task in the context counts as none', async () => {
  const stream = async (headers = {}) => {
    const body = { message: messageOf('Hi', { contextId: 'siblings' }) };
    return events(await mesh.api.fetch('POST', '/a2a/echo/message:stream', { headers: { ...V1, ...headers }, body }));
  };
  const next = await stream({ 'last-event-id': (await stream()).at(-1)?.id });
  expect(next.map(({ payload }) => gist(payload))).toEqual([
    'task SUBMITTED',
    'WORKING',
    'artifact result',
    'COMPLETED',
  ]);
});

test('a list is by status time, with its total, filters and pages', async () => {
  const api = await apiOf({ user: 'lister' });
  const asker = await connect('asker', 'HTTP+JSON', api);
  const ids: string[] = [];
  for (const n of range(0, 4)) {
    const { id } = await asker.send('Hi', { contextId: `list-${n % 2}` });
    ids.push((await api.reaches(await api.task({ task_id: id }), 'input_required')).task_id);
  }
  await (await connect('echo', 'JSONRPC', api)).send('Hi', { contextId: 'list-0' });
  const answered = await asker.send('1', { taskId: ids[1] });
  const order = [1, 4, 3, 2, 0].map((n) => ids[n]);

  const first = await asker.list({ pageSize: 3 });
  const rest = await asker.list({ pageSize: 3, pageToken: first.nextPageToken });
  expect([first, rest]).toMatchObject([
    { ids: order.slice(0, 3), totalSize: 5 },
    { ids: order.slice(3), totalSize: 5, nextPageToken: '' },
  ]);
  expect(first.tasks[0]?.artifacts).toBeUndefined();
  expect(await asker.list({ contextId: 'list-0' })).toMatchObject({ ids: [ids[4], ids[2], ids[0]], totalSize: 3 });
  expect((await asker.list({ statusTimestampAfter: answered.status.timestamp })).ids).toEqual([answered.id]);
  const whole = await asker.list({ status: 'TASK_STATE_COMPLETED', includeArtifacts: true, historyLength: 9 });
  expect(whole).toMatchObject({ tasks: [answered], totalSize: 1 });
  const seenBy = async (terms: TokenRequest) =>
    (await (await connect('asker', 'JSONRPC', await apiOf(terms))).list({ contextId: 'list-1' })).totalSize;
  expect([await seenBy({ user: 'colleague' }), await seenBy({ user: 'viewer', role: 'viewer' })]).toEqual([0, 2]);
});

test('a client of 0.3 finds the URL in the card, and is served', async () => {
  const card = await mesh.api.get<{ url: string }>('/a2a/asker/.well-known/agent-card.json');
  expect(parseLegacyAgentCard(card).supportedInterfaces).toMatchObject([
    { protocolBinding: 'JSONRPC', protocolVersion: '0.3' },
  ]);
  const old = new LegacyJsonRpcTransport({ endpoint: card.url, fetchImpl: fetchAs(mesh.api) });
  const asked = await read(old.sendMessageStream(SendMessageRequest.fromJSON({ message: messageOf('Hi') })));
  expect(asked.map(gist)).toEqual(['task SUBMITTED', 'WORKING', 'INPUT_REQUIRED How many?']);
  const message = {
    kind: 'message',
    messageId: '1',
    role: 'user',
    taskId: asked[0]?.task?.id,
    parts: [{ kind: 'text', text: '2' }],
  };
  const sending = (method: string, params: object) => ({ body: { jsonrpc: '2.0', id: 1, method, params } });
  const call = async (method: string, params: object) =>
    (await mesh.api.send('POST', '/a2a/asker', sending(method, params))).body;
  const refused = (cause: string) => ({ error: { code: -32602, message: expect.stringContaining(cause) } });
  expect([
    await call('message/send', { message: { ...message, parts: [{ kind: 'text', text: null }] } }),
    await call('tasks/pushNotificationConfig/delete', { id: message.taskId }),
    await call('message/send', { message, configuration: { acceptedOutputModes: ['text/plain'] } }),
  ]).toMatchObject([
    refused('parts[0] must have'),
    refused('pushNotificationConfigId'),
    { result: { kind: 'task', status: { state: 'completed' } } },
  ]);

  const first = sending('message/stream', { message: { ...message, taskId: undefined } });
  expect(await events(await mesh.api.fetch('POST', '/a2a/asker', first))).toMatchObject(
    [{ kind: 'task' }, { final: false }, { final: true }].map((result) => ({ payload: { result } })),
  );
});

describe('refusals', () => {
  const send = (more: object) => ['SendMessage', 'POST message:send', { message: messageOf('Hi', more) }] as const;

  test.each<[cause: string, method: string, route: string, params: object]>([
    ['message must be given', 'SendMessage', 'POST message:send', {}],
    ['message.messageId', ...send({ messageId: '' })],
    ['message.role', ...send({ role: undefined })],
    ['at least one part', ...send({ parts: [] })],
    ['parts[0] must have', ...send({ parts: [{}] })],
    ['cannot be decoded', ...send({ parts: [null] })],
    ['not a media type', ...send({ parts: [{ raw: 'AA==', mediaType: 'text' }] })],
    ['session_id', ...send({ contextId: 'x'.repeat(300) })],
    ['may not have "agent"', ...send({ metadata: { handbrain: { agent: 'asker' } } })],
    ['priority', ...send({ metadata: { handbrain: { priority: 'high' } } })],
    [
      'HANDBRAIN_PUSH_ALLOW',
      'SendMessage',
      'POST message:send',
      { message: messageOf('Hi'), configuration: { taskPushNotificationConfig: { url: 'http://127.0.0.1:1/' } } },
    ],
    ['pageSize', 'ListTasks', 'GET tasks?pageSize=0', { pageSize: 0 }],
    ['pageToken', 'ListTasks', 'GET tasks?pageToken=x', { pageToken: 'x' }],
    ['status must', 'ListTasks', 'GET tasks?status=done', { status: 'done' }],
    ['statusTimestampAfter', 'ListTasks', 'GET tasks?statusTimestampAfter=1', { statusTimestampAfter: '1' }],
    ['historyLength', 'GetTask', 'GET tasks/x?historyLength=all', { id: 'x', historyLength: -1 }],
  ])('bad input names its cause in both bindings, and makes no task: %s', async (cause, method, route, params) => {
    const api = await apiOf({ user: 'clumsy' });
    const [verb = '', path = ''] = route.split(' ');
    const message = expect.stringContaining(cause);
    expect(await rpc(api, 'echo', method, params)).toMatchObject({
      status: 200,
      body: { id: 7, error: { code: -32602, message } },
    });
    expect(
      await api.send(verb, `/a2a/echo/${path}`, { headers: V1, body: verb === 'POST' ? params : undefined }),
    ).toMatchObject({ status: 400, body: { error: { status: 'INVALID_ARGUMENT', message } } });
    expect(await api.list()).toEqual([]);
  });

  test('a body, a version or a path that cannot be served', async () => {
    const post = async (path: string, body: unknown, headers: Record<string, string> = V1) => {
      const reply = await mesh.api.send<{ error?: { code: number } }>('POST', `/a2a/echo/${path}`, { body, headers });
      return [reply.status, reply.body.error?.code];
    };
    const call = { jsonrpc: '2.0', id: 1, method: 'ListTasks', params: {} };
    const large = { message: messageOf('x'.repeat(8 << 20)) };
    const deep = `{"message":{"parts":[{"data":${'['.repeat(5000)}${']'.repeat(5000)}}]}}`;
    expect([
      await post('', '{'),
      await post('', { ...call, method: 'Sing' }),
      await post('', call, { ...V1, 'content-type': 'text/plain' }),
      await post('', call, { 'a2a-version': '2.0' }),
      await post('', call, {}),
      await post('?A2A-Version=1.0', call, {}),
      await post('message:send', '{'),
      await post('message:send', large),
      await post('message:send', deep),
      await post('message:sing', {}),
    ]).toEqual([
      [200, -32700],
      [200, -32601],
      [200, -32005],
      [200, -32009],
      [200, -32009],
      [200, undefined],
      [400, 400],
      [413, 413],
      [413, 413],
      [404, undefined],
    ]);
  });

  test("a role, a quota and a gateway's limit keep their HTTP status", async () => {
    const [viewer, { token, token_id }] = await Promise.all([
      apiOf({ user: 'onlooker', role: 'viewer' }),
      issue({ user: 'eager' }),
    ]);
    const eager = new Api(second.api.url, token);
    const params = { message: messageOf('Hi') };
    const both = async (api: Api) =>
      [
        await rpc(api, 'asker', 'SendMessage', params),
        await api.send('POST', '/a2a/asker/message:stream', { headers: V1, body: params }),
      ].map(({ status, headers, body }) =>
        [status, headers.has('retry-after'), /"reason":"(\w+)"/.exec(JSON.stringify(body))?.[1]].join(' '),
      );
    expect(await both(viewer)).toEqual(['403 false FORBIDDEN', '403 false FORBIDDEN']);
    expect((await mesh.api.get<Page<AuditEntry>>('/v1/audit?actor=onlooker')).items).toMatchObject([
      { outcome: 'refused' },
      { outcome: 'refused' },
    ]);

    await mesh.api.call('PUT', '/v1/quotas', { quotas: [{ user: 'eager', active_tasks: 1 }] });
    const asker = await connect('asker', 'JSONRPC', eager);
    const task = await asker.send('Hi');
    await until('the quota holds', async () => (await both(eager)).every((one) => one === '429 true QUOTA_EXCEEDED'));
    const streams = [asker.subscribe(task), asker.subscribe(task)];
    for (const stream of streams) await read(stream, 1);
    expect(await both(eager)).toEqual(['429 true BUSY', '429 true BUSY']);
    await mesh.api.call('DELETE', `/v1/tokens/${token_id}`);
    for (const stream of streams) await expect(read(stream)).rejects.toThrow('The token is not valid');
  });
});

test('while state is away a new call gets 503, and a send whose task has started waits on', async () => {
  const gated = await connect('gated');
  const sent = gated.send('go', { contextId: 'outage' });
  sent.catch(() => undefined);
  const root_id = await until('it is listed', async () => (await gated.list({ contextId: 'outage' })).ids[0]);
  await mesh.marked({ root_id }, 'started');
  await mesh.state.stop('SIGKILL');
  // Any news has the send look at its task again.
  const news = JSON.stringify({
    format: MESSAGE_FORMAT,
    data: { events: [{ type: 'question.asked', task_id: root_id }] },
  });
  await mesh.inNats(
    (_, nats) => (nats.publish(subjects.events(sessionKeyOf(root_id), 'milestone'), news), nats.flush()),
  );
  const { status, headers, body } = await rpc(mesh.api, 'gated', 'GetTask', { id: root_id });
  await mesh.state.start();
  expect([status, headers.get('retry-after'), body]).toMatchObject([503, '1', { id: 7, error: { code: -32000 } }]);
  await mesh.open({ root_id });
  expect(resultOf(await sent)).toEqual({ text: 'go' });
});

test('scenario subscribe: after all gateways restart, a subscriber on one hears the input that came through another', async () => {
  const task = await (await connect('asker')).send('Hi');
  await Promise.all([mesh.gateway, second].map(async (gateway) => (await gateway.stop('SIGKILL'), gateway.start())));
  const stream = (await connect('asker', 'HTTP+JSON')).subscribe(task);
  expect((await read(stream, 1)).map(gist)).toEqual(['task INPUT_REQUIRED How many?']);
  await (await connect('asker', 'JSONRPC', second.api)).send('5', { taskId: task.id }, { returnImmediately: true });
  const rest = await read(stream);
  expect(rest.map(gist)).toEqual(['WORKING', 'artifact result', 'COMPLETED']);
  expect(rest[1]?.artifactUpdate?.artifact.parts).toEqual([{ data: 5 }]);
});

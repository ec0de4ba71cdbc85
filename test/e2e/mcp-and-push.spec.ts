import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Client, StreamableHTTPClientTransport, type CallToolResult } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import type { AuditEntry, IssuedToken, Page, Question, TokenRequest } from '#contracts';
import { Api, TOKEN } from '../support/api.js';
import { Mesh, type Member } from '../support/mesh.js';
import { until } from '../support/up.js';

const mesh = new Mesh({
  HANDBRAIN_MCP_WAIT: '10m',
  HANDBRAIN_MCP_ORIGINS: 'console.test',
  HANDBRAIN_PUSH_ALLOW: '127.0.0.1',
});
/** The first gateway waits for any result, and this one for none. */
let hasty: Member;

const issue = (terms: TokenRequest) => mesh.api.call<IssuedToken>('POST', '/v1/tokens', terms);
const acts = async (query: string) => (await mesh.api.get<Page<AuditEntry>>(`/v1/audit?${query}`)).items;

beforeAll(async () => {
  await mesh.start('basic', 'mcp');
  hasty = await mesh.serve('gateway', { HANDBRAIN_MCP_WAIT: '1ms' });
});
afterAll(() => mesh.remove());

describe('MCP', () => {
  interface Said {
    task_id: string;
    status: string;
    result?: unknown;
    code?: string;
    message?: string;
    questions?: Question[];
  }
  const clients: Client[] = [];
  afterAll(() => Promise.all(clients.map((client) => client.close())));

  async function connect({ era = 'modern', at = mesh.gateway, token = TOKEN, extended = false, forms = true } = {}) {
    const tasks = new TasksClientExtension();
    const client = new Client(
      { name: 'test', version: '1' },
      {
        capabilities: forms ? { elicitation: {} } : {},
        extensions: extended ? [tasks] : [],
        ...(era === 'modern' && { versionNegotiation: { mode: 'auto' } }),
      },
    );
    clients.push(client);
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${at.api.url}/mcp`), { requestInit }));
    // From here on, the client holds each result to its tool's schema.
    const { tools } = await client.listTools();
    const call = async (name: string, args: Record<string, unknown> = {}) =>
      read(await client.callTool({ name, arguments: args }));
    const start = async (name: string, args: Record<string, unknown> = {}) => {
      const outcome = await tasks.callTool({ name, arguments: args });
      if (outcome.kind !== 'task') throw new Error(`No task: ${JSON.stringify(outcome)}`);
      return outcome.task.taskId;
    };
    const reaches = (id: string, status: string) =>
      until(`${id} is ${status}`, async () => {
        const task = await tasks.get(id);
        return task.status === status && (task as typeof task & { inputRequests: object; result: CallToolResult });
      });
    return { client, tasks, tools, names: tools.map(({ name }) => name), call, start, reaches };
  }

  const read = ({ structuredContent, content, isError }: CallToolResult) => ({
    ...(structuredContent as Said),
    isError,
    texts: content.map((block) => (block.type === 'text' ? block.text : '')),
  });

  describe.each(['modern', 'legacy'])('a %s client without the extension', (era) => {
    test('lists capabilities and teams, and gets a quick result with its doubts', async () => {
      await mesh.api.call('PUT', '/v1/teams/sums', { team: { leader: 'add' } });
      await mesh.api.call('PUT', '/v1/teams/open', { team: {} });
      const { client, tools, call } = await connect({ era });
      expect(client.getProtocolEra()).toBe(era);
      expect(tools.find(({ name }) => name === 'add')).toMatchObject({
        description: 'Adds two numbers',
        inputSchema: { required: ['a', 'b'], properties: { a: { type: 'number' }, idempotency_key: {} } },
        outputSchema: { properties: { result: { required: ['sum'] } } },
      });

      const sum = await call('add', { a: 1, b: 2 });
      expect(sum).toMatchObject({ status: 'completed', result: { sum: 3 }, confidence: 0.4, isError: false });
      expect(sum.texts).toEqual(['{"sum":3}', expect.stringContaining('Are these metres?')]);
      expect(await mesh.api.task(sum)).toMatchObject({ state: 'archived', input: { a: 1, b: 2 } });
      expect((await acts(`target=${sum.task_id}`)).map(({ action }) => action)).toEqual(['task.create']);

      const length = tools.find(({ title }) => title === '长度')?.name ?? '';
      expect(await call(length, { input: ['a', 'b'] })).toMatchObject({ result: 2 });
      expect(await mesh.api.task(await call('team_sums', { a: 2, b: 2 }))).toMatchObject({
        team: 'sums',
        output: { result: { sum: 4 } },
      });
      expect(await call('team_open', { capability: 'echo', input: 'led' })).toMatchObject({ result: 'led' });
    });

    test('gets the handle of a slow call, and its result from another gateway', async () => {
      const [here, there] = await Promise.all([connect({ era, at: hasty }), connect({ era })]);
      const slow = await here.call('gated', { input: 'go' });
      expect(slow).toMatchObject({ status: 'working', isError: false });
      expect(slow.texts.join()).toMatch(new RegExp(`get_task.*${slow.task_id}`));
      const { task_id } = slow;
      expect(await there.call('get_task', { task_id, wait: false })).toMatchObject({ status: 'working' });
      const waiting = there.call('get_task', { task_id });
      await mesh.open({ root_id: task_id });
      expect(await waiting).toMatchObject({ status: 'completed', result: 'go', texts: ['go', expect.any(String)] });
    });

    test("answers a child's question, and cancels", async () => {
      const { call } = await connect({ era });
      const { task_id, status, questions } = await call('relay', { capability: 'asker' });
      expect([status, questions]).toMatchObject(['input_required', [{ question: 'How many?' }]]);
      const answer = (value: unknown) =>
        call('answer_task', { task_id, question_id: questions?.[0]?.question_id, answer: value });
      expect(await answer('many')).toMatchObject({ isError: true, code: 'invalid_answer' });
      expect(await answer(3)).toMatchObject({ status: 'completed', result: 3 });
      expect(await answer(3)).toMatchObject({ status: 'completed', result: 3 });
      expect(await call('cancel_task', { task_id })).toMatchObject({ status: 'completed' });

      const other = await call('start_task', { agent: 'sleeper', input: '1h', priority: 2 });
      expect(await mesh.api.task(other)).toMatchObject({ executor: 'sleeper', priority: 2 });
      const handle = { task_id: other.task_id };
      expect(await call('cancel_task', handle)).toMatchObject({ status: 'cancelled', isError: false });
      expect(await call('get_task', handle)).toMatchObject({ status: 'cancelled', isError: true });
    });
  });

  test('an idempotency key starts one task, on any gateway', async () => {
    const [here, there] = await Promise.all([connect(), connect({ at: hasty })]);
    const first = await here.call('echo', { text: 'once', idempotency_key: 'k' });
    expect(first.result).toEqual({ text: 'once' });
    expect(await there.call('echo', { text: 'once', idempotency_key: 'k' })).toEqual(first);
    expect(await there.call('echo', { text: 'other', idempotency_key: 'k' })).toMatchObject({
      code: 'idempotency_conflict',
    });
    expect((await here.call('echo', { text: 'once' })).task_id).not.toBe(first.task_id);
  });

  test('a large value travels whole', async () => {
    const input = 'x'.repeat(1_200_000);
    const { result } = await (await connect()).call('echo', { input });
    expect(result === input).toBe(true);
  });

  test('a failure and bad input are errors that name their cause', async () => {
    const { call } = await connect();
    const cases: [string, Record<string, unknown>, RegExp][] = [
      ['fails', {}, /No such customer/],
      ['add', { a: 1 }, /required property 'b'/],
      ['add', { a: 1, b: 2, idempotency_key: 7 }, /idempotency_key must be/],
      ['team_open', {}, /must name the capability/],
      ['start_task', { capability: 'ecko' }, /The nearest is "echo"/],
      ['start_task', { capability: 'echo', priority: 'high' }, /priority/],
      ['get_task', {}, /task_id/],
      ['get_task', { task_id: '../tokens' }, /There is no task/],
      ['answer_task', { task_id: 'a', question_id: 'b' }, /answer must be given/],
    ];
    for (const [name, args, cause] of cases) {
      const { isError, texts } = await call(name, args);
      expect([name, isError, texts[0]]).toEqual([name, true, expect.stringMatching(cause)]);
    }
    await expect(call('nothing')).rejects.toMatchObject({ code: -32602 });
  });

  describe('with the tasks extension', () => {
    const pair = (options = {}) =>
      Promise.all([connect({ extended: true, at: hasty, ...options }), connect({ extended: true, ...options })]);

    test('a quick call gives its result, and a slow one a task that any gateway serves', async () => {
      const [here, there] = await pair();
      expect(await there.tasks.callTool({ name: 'echo', arguments: { input: 1 } })).toMatchObject({
        kind: 'result',
        result: { structuredContent: { result: 1 } },
      });
      const id = await here.start('gated', { input: 'go' });
      expect(await there.tasks.get(id)).toMatchObject({ status: 'working' });
      await mesh.open({ root_id: id });
      expect(read((await there.reaches(id, 'completed')).result)).toMatchObject({ result: 'go', isError: false });
      await there.tasks.cancel(id);
      expect(await here.tasks.get(id)).toMatchObject({ status: 'completed' });
    });

    test('a question is an input request', async () => {
      const [here, there] = await pair();
      const id = await there.start('relay', { capability: 'asker' });
      const [[key = '', request] = []] = Object.entries((await here.reaches(id, 'input_required')).inputRequests);
      expect(request).toMatchObject({
        method: 'elicitation/create',
        params: { message: 'How many?', requestedSchema: { properties: { answer: { type: 'integer' } } } },
      });
      const respond = (answer: string | number) =>
        here.tasks.update(id, { [key]: { action: 'accept', content: { answer } } });
      await expect(respond('many')).rejects.toMatchObject({ code: -32602 });
      await respond(4);
      await respond(5);
      expect(read((await there.reaches(id, 'completed')).result).result).toBe(4);

      const approval = await there.start('approver');
      await here.tasks.update(approval, { [`${approval}.q1`]: { action: 'decline' } });
      expect(read((await there.reaches(approval, 'completed')).result).result).toBe(false);
    });

    test('a client that shows no forms is asked by handle', async () => {
      const [, { tasks }] = await pair({ forms: false });
      const outcome = await tasks.callTool({ name: 'asker' });
      const { task_id, status } = read((outcome as { result: CallToolResult }).result);
      expect(status).toBe('input_required');
      const task = await tasks.get(task_id);
      expect([task.status, 'inputRequests' in task && task.inputRequests]).toEqual(['input_required', {}]);
    });

    test("cancel reaches the task, and a task's failure is a completed call", async () => {
      const [here, there] = await pair();
      const id = await here.start('sleeper', { input: '1h' });
      await there.tasks.cancel(id);
      expect(await here.tasks.get(id)).toMatchObject({ status: 'cancelled' });
      expect(await mesh.api.task({ task_id: id })).toMatchObject({ state: 'canceled' });

      const { task_id } = await mesh.api.submit({ capability: 'fails' });
      const { isError, texts } = read((await there.reaches(task_id, 'completed')).result);
      expect([isError, texts[0]]).toEqual([true, expect.stringContaining('No such customer')]);
    });
  });

  describe('access', () => {
    const as = async (terms: TokenRequest) => connect({ token: (await issue(terms)).token, extended: true });

    test("another user's or tenant's task looks missing, and a viewer only reads", async () => {
      const [ann, bob, stranger, viewer] = await Promise.all([
        as({ user: 'ann' }),
        as({ user: 'bob' }),
        as({ tenant: 'other', user: 'ann', role: 'admin' }),
        as({ user: 'ann', role: 'viewer' }),
      ]);
      const task_id = await ann.start('asker');
      const answer = { task_id, question_id: `${task_id}.q1`, answer: 1 };
      const response = { [answer.question_id]: { action: 'accept', content: { answer: 1 } } } as const;
      for (const { call, tasks } of [bob, stranger]) {
        for (const refused of [
          call('get_task', { task_id }),
          call('cancel_task', { task_id }),
          call('answer_task', answer),
        ])
          expect(await refused).toMatchObject({ isError: true, code: 'not_found' });
        for (const attempt of [
          () => tasks.get(task_id),
          () => tasks.cancel(task_id),
          () => tasks.update(task_id, response),
        ])
          await expect(attempt()).rejects.toThrow('Task not found');
      }
      expect(stranger.names).toEqual(['start_task', 'get_task', 'answer_task', 'cancel_task']);

      expect(viewer.names).toEqual(['get_task']);
      expect(await viewer.call('get_task', { task_id })).toMatchObject({ task_id, status: 'working' });
      const writes = { echo: {}, start_task: { agent: 'echo' }, cancel_task: { task_id }, answer_task: answer };
      for (const [name, args] of Object.entries(writes))
        expect(await viewer.call(name, args)).toMatchObject({ isError: true, code: 'forbidden' });
      await expect(viewer.tasks.cancel(task_id)).rejects.toThrow('takes the role');
      expect(await acts('actor=ann&outcome=refused')).toHaveLength(5);
      expect(await mesh.api.task({ task_id })).toMatchObject({ state: 'input_required' });
    });

    test('a question for someone else is theirs to answer', async () => {
      const [ann, bob] = await Promise.all([as({ user: 'ann' }), as({ user: 'bob' })]);
      const id = await ann.start('consulter', { input: 'bob' });
      expect(await ann.tasks.get(id)).toMatchObject({
        status: 'working',
        statusMessage: expect.stringMatching(/"bob"/),
      });
      await bob.tasks.update(id, { [`${id}.q1`]: { action: 'accept', content: { answer: 'Fine' } } });
      expect(read((await ann.reaches(id, 'completed')).result).result).toBe('Fine');
    });

    test('what the policy withholds is not listed, and is refused with its cause', async () => {
      await mesh.api.call('PUT', '/v1/policy', { policy: { people: [{ name: 'eve', deny: ['agent:add'] }] } });
      const eve = await as({ user: 'eve' });
      expect(eve.names.filter((name) => ['add', 'team_sums', 'echo'].includes(name))).toEqual(['echo']);
      const refused = await until('the runtime has the policy', async () => {
        const said = await eve.call('add', { a: 1, b: 1 });
        return said.isError === true && said;
      });
      expect(refused.texts[0]).toContain('the policy for the person "eve" denies it');
    });

    test('the door checks the token, the role, the Origin and the body', async () => {
      const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
      const status = async (headers: Record<string, string | undefined>, body: unknown = list, method = 'POST') => {
        const accept = 'application/json, text/event-stream';
        const response = await mesh.api.fetch(method, '/mcp', {
          body: body ?? undefined,
          headers: { accept, ...headers },
        });
        await response.text();
        return response.status;
      };
      const worker = await issue({ user: 'fleet', role: 'worker', agents: ['echo'] });
      expect({
        none: await status({ authorization: undefined }),
        worker: await status({ authorization: `Bearer ${worker.token}` }),
        foreign: await status({ origin: 'https://elsewhere.test' }),
        opaque: await status({ origin: 'null' }),
        named: await status({ origin: 'https://console.test' }),
        local: await status({ origin: 'http://localhost:3000' }),
        stream: await status({}, null, 'GET'),
        broken: await status({}, '{'),
        empty: await status({}, ''),
        batch: await status({}, [list]),
        deep: await status({}, `{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}`),
      }).toEqual({
        ...{ none: 401, worker: 403, foreign: 403, opaque: 403, named: 200, local: 200 },
        ...{ stream: 405, broken: 400, empty: 400, batch: 400, deep: 413 },
      });
    });
  });
});

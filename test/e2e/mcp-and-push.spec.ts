import type { ServerResponse } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Client, StreamableHTTPClientTransport, type CallToolResult } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import type { AuditEntry, IssuedToken, Page, Question, Task, TokenRequest } from '#contracts';
import { range } from '#contracts';
import { Api, TOKEN } from '../support/api.js';
import { Mesh, type Member } from '../support/mesh.js';
import { until } from '../support/up.js';
import { Webhooks } from '../support/webhooks.js';

const mesh = new Mesh({
  HANDBRAIN_MCP_WAIT: '10m',
  HANDBRAIN_MCP_ORIGINS: 'console.test',
  HANDBRAIN_PUSH_ALLOW: '127.0.0.1',
  // So a webhook is tried twice.
  HANDBRAIN_PUSH_RETRY_FOR: '200ms',
});
/** The first gateway waits for any result, and this one for none. */
let hasty: Member;

const issue = (terms: TokenRequest) => mesh.api.call<IssuedToken>('POST', '/v1/tokens', terms);
const acts = async (query: string) => (await mesh.api.get<Page<AuditEntry>>(`/v1/audit?${query}`)).items;

beforeAll(async () => {
  await mesh.start('basic', 'mcp');
  hasty = await mesh.serve('gateway', { HANDBRAIN_MCP_WAIT: '1ms', HANDBRAIN_LEASE: '5s' });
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
      const { inputRequests } = await here.reaches(id, 'input_required');
      const [key = ''] = Object.keys(inputRequests);
      expect(Reflect.get(inputRequests, key)).toMatchObject({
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
        const code = /"error":\{"code":(-\d+)/.exec(await response.text())?.[1];
        return code ? `${response.status} ${code}` : response.status;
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
        ...{ stream: '405 -32000', broken: '400 -32700', empty: '400 -32700', batch: '400 -32600', deep: '413 -32600' },
      });
    });
  });
});

describe('push notifications', () => {
  const webhooks = new Webhooks();
  beforeAll(() => webhooks.start());
  afterAll(() => webhooks.close());

  async function rpc<Result>(api: Api, agent: string, method: string, params: object, version = '1.0') {
    const { body } = await api.send<{ result?: Result; error?: { message: string } }>('POST', `/a2a/${agent}/`, {
      body: { jsonrpc: '2.0', id: 1, method, params },
      headers: { 'a2a-version': version },
    });
    if (!('result' in body)) throw new Error(JSON.stringify(body));
    return body.result as Result;
  }
  const about = <Result>(api: Api, task: Task, method: string, params?: object) =>
    rpc<Result>(api, task.executor ?? '', method, { taskId: task.task_id, ...params });
  const put = (task: Task, config: object, api = mesh.api) =>
    about<{ id: string }>(api, task, 'CreateTaskPushNotificationConfig', config);
  const configsOf = async (task: Task, api = mesh.api) =>
    (await about<{ configs?: object[] }>(api, task, 'ListTaskPushNotificationConfigs')).configs ?? [];
  const causes = async ({ task_id }: Task) =>
    (await acts(`action=push.deliver&target=${task_id}`)).map(({ code }) => code);
  const givenUp = (task: Task, count = 1) =>
    until('a gateway gives up', async () => {
      const all = await causes(task);
      return all.length >= count && all.sort();
    });
  const asking = async (api = mesh.api) => api.reaches(await api.submit({ agent: 'asker' }), 'input_required');
  const as = async (terms: TokenRequest) => new Api(mesh.api.url, (await issue(terms)).token);
  const keys = (pattern: string) => mesh.inRedis((redis) => redis.keys(`handbrain:*:${pattern}`));

  test('a config sent with a task that ends at once is told the result, with its credentials', async () => {
    const { url, hears, told } = webhooks.add();
    const authentication = { scheme: 'Bearer', credentials: 'secret-credentials' };
    const { task } = await rpc<{ task: { id: string } }>(mesh.api, 'echo', 'SendMessage', {
      message: { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'Hello' }] },
      configuration: { taskPushNotificationConfig: { url, token: 'secret-token', authentication } },
    });
    expect(await hears('COMPLETED')).toMatchObject({
      body: { statusUpdate: { taskId: task.id } },
      headers: {
        authorization: 'Bearer secret-credentials',
        'x-a2a-notification-token': 'secret-token',
        'content-type': 'application/a2a+json',
      },
    });
    expect((await hears('artifact')).body).toMatchObject({
      artifactUpdate: { artifact: { parts: [{ text: 'Hello' }] } },
    });
    expect(told().slice(-2)).toEqual(['artifact', 'COMPLETED']);
  });

  test('a config on a finished task is told too, in its own version', async () => {
    const { task_id } = await mesh.api.run({ agent: 'echo', input: 'Done' });
    const { url, hears } = webhooks.add();
    const params = { taskId: task_id, pushNotificationConfig: { url: url.replace('127.0.0.1', 'localhost') } };
    await rpc(mesh.api, 'echo', 'tasks/pushNotificationConfig/set', params, '0.3');
    expect((await hears('completed')).body).toMatchObject({ kind: 'task', id: task_id });
  });

  test('a result that the webhook finds too large does not hold up the status', async () => {
    const task = await mesh.api.run({ agent: 'echo', input: 'x'.repeat(100_000) });
    const { url, hears, calls } = webhooks.add((response) =>
      response.writeHead(Number(response.req.headers['content-length']) > 100_000 ? 413 : 200).end(),
    );
    await put(task, { url });
    await hears('COMPLETED');
    expect([calls.length, await causes(task)]).toEqual([2, ['http_413']]);
  });

  test('a change during a call is told after it, a deleted config is told nothing, and then nothing is due', async () => {
    const task = await asking();
    let held: ServerResponse | undefined;
    const slow = webhooks.add((response, nth) => (nth === 1 ? (held = response) : response.end()));
    const deleted = webhooks.add();
    await put(task, { url: slow.url });
    const { id } = await put(task, { url: deleted.url }, hasty.api);
    await Promise.all([slow.hears('INPUT_REQUIRED'), deleted.hears('INPUT_REQUIRED')]);
    for (const api of [mesh.api, hasty.api]) await about(api, task, 'DeleteTaskPushNotificationConfig', { id });

    await mesh.api.settled(await mesh.api.answer(task, 2));
    expect(slow.told()).toEqual(['INPUT_REQUIRED']);
    held?.end();
    await slow.hears('COMPLETED');
    await until('nothing is due', async () => (await keys('pushes-due')).length === 0);
    expect([slow.told(), deleted.told()]).toEqual([['INPUT_REQUIRED', 'artifact', 'COMPLETED'], ['INPUT_REQUIRED']]);
    const actions = (await acts(`action=push&target=${task.task_id}`)).map(({ action }) => action);
    expect(actions).toEqual(['push.remove', 'push.put', 'push.put']);
  });

  test('a failure is tried again and then given up, while other webhooks go on', async () => {
    const task = await asking();
    const elsewhere = webhooks.add();
    const all = {
      silent: webhooks.add((response, nth) => nth > 1 && response.end()),
      flaky: webhooks.add((response, nth) => response.writeHead(nth === 1 ? 503 : 204).end()),
      endless: webhooks.add((response) => response.write(Buffer.alloc(1 << 20))),
      moved: webhooks.add((response) => response.writeHead(307, { location: elsewhere.url }).end()),
      broken: webhooks.add((response) => response.destroy()),
    };
    const secrets = { token: 'secret-token', authentication: { scheme: 'Basic', credentials: 'secret-credentials' } };
    for (const { url } of Object.values(all)) await put(task, { url, ...secrets });
    expect(await givenUp(task, 2)).toEqual(['UND_ERR_SOCKET', 'http_307']);
    await until('it is tried again', () => all.flaky.calls.length >= 2);

    await mesh.api.move(task, 'cancel');
    await Promise.all([all.flaky, all.endless, all.moved].map(({ hears }) => hears('CANCELED')));
    expect(elsewhere.calls).toEqual([]);
    const logs = mesh.gateway.process.stderr + hasty.process.stderr;
    expect(logs).toContain('Gave up on a push notification');
    expect(logs + JSON.stringify(await acts('action=push'))).not.toContain('secret');
    // Its first call is ended by the time limit.
    await all.silent.hears('CANCELED');
  });

  test("a config is its own user's alone, and ends with its token", async () => {
    const { token, token_id } = await issue({ user: 'owner' });
    const owner = new Api(mesh.api.url, token);
    const task = await owner.reaches(await owner.submit({ agent: 'consulter', input: 'guest' }), 'input_required');
    const { url, hears, told } = webhooks.add();
    const { id } = await put(task, { url, token: 'secret-token' }, owner);
    await hears('INPUT_REQUIRED');

    const [guest, viewer, outsider] = await Promise.all([
      as({ user: 'guest' }),
      as({ user: 'owner', role: 'viewer' }),
      as({ user: 'outsider' }),
    ]);
    for (const other of [guest, viewer, mesh.api]) expect(await configsOf(task, other)).toEqual([]);
    await about(guest, task, 'DeleteTaskPushNotificationConfig', { id });
    await expect(put(task, { url }, viewer)).rejects.toThrow('takes the role');
    await expect(put(task, { url }, outsider)).rejects.toThrow('-32001');
    expect(await configsOf(task, owner)).toMatchObject([{ id, url, token: 'secret-token' }]);

    await mesh.api.call('DELETE', `/v1/tokens/${token_id}`);
    await mesh.api.move(task, 'cancel');
    expect(await givenUp(task)).toEqual(['unauthorized']);
    await until('it is removed', async () => (await keys(`push*${task.task_id}*`)).length === 0);
    expect(told()).toEqual(['INPUT_REQUIRED']);
  });

  test('a bad config is refused with its cause, and so is one too many', async () => {
    const task = await asking();
    const { url } = webhooks.add();
    const cases: [object, string][] = [
      [{ url: '' }, 'http or https URL'],
      [{ url: url.replace('http', 'ftp') }, 'http or https URL'],
      [{ url: url.replace('//', '//ann:password@') }, 'no user or password'],
      [{ url, token: 'a\r\nX-Other: b' }, 'on one line'],
      [{ url, token: 'x'.repeat(5000) }, '4096'],
      [{ url, authentication: { scheme: 'Bearer\n', credentials: 'a' } }, 'HTTP scheme'],
      [{ url, authentication: { scheme: 'Bearer', credentials: 'a\nb' } }, 'on one line'],
    ];
    for (const [config, cause] of cases) await expect(put(task, config)).rejects.toThrow(cause);

    for (const nth of range(1, 10)) await put(task, { url, id: `c${nth}` });
    await expect(put(task, { url })).rejects.toThrow('takes 10 push configs');
    await put(task, { url, id: 'c1', token: 'replaced' });
    expect(await configsOf(task)).toMatchObject({ length: 10, 0: { id: 'c1', token: 'replaced' } });
    const message = { messageId: 'm', role: 'ROLE_USER', taskId: task.task_id, parts: [{ text: '1' }] };
    await expect(
      about(mesh.api, task, 'SendMessage', { message, configuration: { taskPushNotificationConfig: { url } } }),
    ).rejects.toThrow(`Task ${task.task_id} has the message, but not its push config`);
  });

  test('a call under way, and a change while no gateway runs, outlive every gateway', async () => {
    await mesh.gateway.stop('SIGKILL');
    const { api } = hasty;
    const [asked, gated] = await Promise.all([asking(api), api.submit({ agent: 'gated' })]);
    const cutOff = webhooks.add((response, nth) => nth > 1 && response.end());
    const waiting = webhooks.add();
    await mesh.marked(gated, 'started');
    await Promise.all([put(asked, { url: cutOff.url }, api), put(gated, { url: waiting.url }, api)]);
    await Promise.all([cutOff.hears('INPUT_REQUIRED'), waiting.hears('WORKING')]);
    await hasty.stop('SIGKILL');

    await mesh.open(gated);
    const [tree = ''] = await keys(`tree:${gated.task_id}`);
    await until('it completes', () =>
      mesh.inRedis(async (redis) => (await redis.hget(tree, 'task'))?.includes('"completed"')),
    );
    await mesh.gateway.start();
    await waiting.hears('COMPLETED');
    await until('the call is made again', () => cutOff.calls.length > 1);
  });

  test('configs leave with their tree', async () => {
    await mesh.runtime.stop();
    mesh.runtime = await mesh.serve('runtime', { HANDBRAIN_INSTANCE: 'first', HANDBRAIN_RETENTION: '1s' });
    const task = await asking();
    await put(task, { url: webhooks.add().url });
    expect(await keys(`push*${task.task_id}*`)).toHaveLength(2);
    await mesh.api.move(task, 'cancel');
    await until('the tree is gone', async () => (await keys(`tree:${task.task_id}`)).length === 0);
    expect(await keys(`push*${task.task_id}*`)).toEqual([]);
  });

  test('without the setting, loopback is refused when it is stored and when it is called', async () => {
    const task = await asking();
    const [literal, named] = [webhooks.add(), webhooks.add()];
    const urls = [literal.url, named.url.replace('127.0.0.1', 'localhost')];
    for (const url of urls) await put(task, { url });
    await Promise.all([literal, named].map(({ hears }) => hears('INPUT_REQUIRED')));
    await until('they are acknowledged', async () => (await keys('pushes-due')).length === 0);
    await mesh.gateway.stop();
    mesh.gateway = await mesh.serve('gateway', { HANDBRAIN_PUSH_ALLOW: undefined });

    const spellings = ['2130706433', '0x7f.1', '[::ffff:127.0.0.1]'].map((host) =>
      literal.url.replace('127.0.0.1', host),
    );
    for (const url of [...urls, ...spellings]) await expect(put(task, { url })).rejects.toThrow('HANDBRAIN_PUSH_ALLOW');
    await mesh.api.answer(task, 1);
    expect(await givenUp(task, 2)).toEqual(['address_not_allowed', 'address_not_allowed']);
    expect([literal.told(), named.told()]).toEqual([['INPUT_REQUIRED'], ['INPUT_REQUIRED']]);
  });
});

import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { streams, type Task } from '#contracts';
import { Api, TOKEN } from '../support/api.js';
import { Collector, type Span } from '../support/collector.js';
import { Member, Mesh } from '../support/mesh.js';
import { ModelServer } from '../support/model-server.js';
import { Trace } from '../support/traces.js';
import { CHECKOUT, Project, until, type Launched } from '../support/up.js';

/** It is in every input, result, question, answer, error and tool argument. */
const PAYLOAD = 'a-private-matter';
const COLLECTOR_KEY = 'the-key-of-the-collector';
const FIXTURES = ['traced.mjs', 'environment.yaml'].map((name) => join(CHECKOUT, 'test/fixtures/mesh', name));
const COMMANDS = 'hb.from.{sender}.runtime.{partition}.commands';
const INBOX = 'hb.from.{sender}.inbox.{partition}.{session}';
const WORK = ['handbrain-runtime producer send hb.work.{queue}', 'handbrain-worker consumer process hb.work.{queue}'];

const collector = new Collector();
const model = new ModelServer(() => ({ text: PAYLOAD, usage: { input: 321, output: 12 } }));
/** What the world outside was told. */
const told: { meta?: unknown; headers?: IncomingHttpHeaders } = {};
const shop = toNodeHandler(
  createMcpHandler(() => {
    const server = new McpServer({ name: 'shop', version: '1' });
    server.registerTool('price', { inputSchema: z.object({ item: z.string() }) }, ({ item }, { mcpReq }) => {
      told.meta = mcpReq._meta;
      return { content: [{ type: 'text', text: `${item}: 3` }] };
    });
    return server;
  }),
);
const outside = createServer((request, response) => {
  if (request.url === '/mcp') return void shop(request, response);
  told.headers = request.headers;
  response.end(PAYLOAD);
});

let mesh: Mesh;
let worker: Member;
/** The processes that have been replaced. */
const former: Launched[] = [];

const logOf = (): string =>
  [...former, ...[mesh.gateway, mesh.runtime, mesh.state, mesh.registry, worker].map(({ process }) => process)]
    .map(({ stderr }) => stderr)
    .join('');

const linesOf = (log: string) =>
  (log.match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line) as Record<string, unknown>);

const logged = (msg: string, { task_id }: Task) =>
  until(`"${msg}" is logged`, () => linesOf(logOf()).find((line) => line.msg === msg && line.task_id === task_id));

async function submit(spec: object, headers: Record<string, string>, api = mesh.api): Promise<Task> {
  return (await api.send<Task>('POST', '/v1/tasks?wait=60s', { body: { input: PAYLOAD, ...spec }, headers })).body;
}

async function traced(spec: object): Promise<{ trace: Trace; task: Task }> {
  const trace = new Trace(collector);
  return { trace, task: await submit(spec, trace.context) };
}

const linksOf = ({ links }: Span) => links.map(({ id, attributes }) => [attributes['handbrain.link'], id]);

beforeAll(async () => {
  await Promise.all([collector.start(), model.start(), once(outside.listen(0, '127.0.0.1'), 'listening')]);
  const OUTSIDE_URL = `http://127.0.0.1:${(outside.address() as AddressInfo).port}`;
  mesh = new Mesh({
    HANDBRAIN_LOG: 'debug',
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: `authorization=Bearer%20${COLLECTOR_KEY}`,
    OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=test',
    OTEL_BSP_SCHEDULE_DELAY: '50',
  });
  await mesh.start();
  const adapters = {
    endpoint: { http: `${OUTSIDE_URL}/quote?key=${PAYLOAD}` },
    remote: { a2a: { url: `${mesh.api.url}/a2a/echo`, headers: { Authorization: `Bearer ${TOKEN}` } } },
    thinker: { instructions: PAYLOAD, model: { provider: 'anthropic', name: 'tiny', base_url: model.url } },
  };
  const files = await Promise.all(
    Object.entries(adapters).map(([name, adapter]) =>
      mesh.project.write(`${name}.json`, JSON.stringify({ agent_id: name, capabilities: [{ name }], ...adapter })),
    ),
  );
  worker = await new Member(() => mesh.launch(['worker', ...FIXTURES, ...files], { OUTSIDE_URL })).ready();
  await mesh.api.call('PUT', '/v1/teams/desk', { team: { leader: 'buyer', members: ['clerk'] } });
});

afterAll(async () => {
  for (const server of [collector, model]) server.close();
  outside.close().closeAllConnections();
  await mesh.remove();
});

describe('one trace', () => {
  test('leads from the HTTP request through the leader and its child to a tool', async () => {
    const { trace, task } = await traced({ team: 'desk' });
    expect(task.output?.result).toBe(`${PAYLOAD}: 3`);
    expect(await trace.pathTo('tools/call price')).toEqual([
      'handbrain-gateway server POST /v1/tasks',
      `handbrain-gateway producer send ${COMMANDS}`,
      `handbrain-runtime consumer process ${COMMANDS}`,
      'handbrain-runtime internal invoke_workflow desk',
      ...WORK,
      'handbrain-worker internal invoke_agent buyer',
      ...WORK,
      'handbrain-worker internal invoke_agent clerk',
      'handbrain-worker internal execute_tool price',
      'handbrain-worker client tools/call price',
    ]);
    expect(told.meta).toMatchObject(trace.contextOf(await trace.find('tools/call price')));

    const [first, second] = [await trace.find('invoke_agent buyer'), await trace.find('invoke_agent buyer', 2)];
    const child = await trace.find('invoke_agent clerk');
    expect(linksOf(second)).toEqual([
      ['previous_turn', first.id],
      ['woken_by', child.id],
    ]);
    expect(second).toMatchObject({
      attributes: { 'gen_ai.conversation.id': task.session_id, 'handbrain.task.id': task.task_id },
      resource: { 'deployment.environment.name': 'test' },
    });
    // The handler stayed in memory between its turns.
    expect((await trace.find('before the child')).parent).toBe(first.id);
    expect((await trace.find('after the child')).parent).toBe(second.id);
    expect(trace.spans.filter((span) => trace.above(span)[0]?.parent !== trace.caller)).toEqual([]);
    expect(collector.requests[0]?.headers.authorization).toBe(`Bearer ${COLLECTOR_KEY}`);
  });

  test('outlives a wait for a person, and a restart of the runtime and the worker', async () => {
    const { trace, task } = await traced({ capability: 'asker' });
    const { questions } = await mesh.api.reaches(task, 'input_required');
    const first = await trace.find('invoke_agent asker');
    former.push(mesh.runtime.process, worker.process);
    await worker.stop();
    await mesh.runtime.stop();

    const reply = new Trace(collector);
    const body = { question_id: questions[0]?.question_id, answer: PAYLOAD };
    const answering = mesh.api.send('POST', `/v1/tasks/${task.task_id}/answer`, { body, headers: reply.context });
    await mesh.inNats((manager) =>
      until('the inbox has it', async () => (await manager.streams.info(streams.inbox.name)).state.messages > 0),
    );
    await Promise.all([mesh.runtime.start(), worker.start(), answering]);
    expect((await mesh.api.settled(task)).output?.result).toBe(PAYLOAD);

    expect(await reply.pathTo(`process ${INBOX}`)).toEqual([
      'handbrain-gateway server POST /v1/tasks/:id/answer',
      `handbrain-gateway producer send ${COMMANDS}`,
      `handbrain-gateway producer send ${INBOX}`,
      `handbrain-runtime consumer process ${INBOX}`,
    ]);
    const [second, third] = [await trace.find('invoke_agent asker', 2), await trace.find('invoke_agent asker', 3)];
    expect(second.links).toMatchObject([
      { id: first.id, attributes: { 'handbrain.link': 'previous_turn' } },
      { trace: reply.id, attributes: { 'handbrain.link': 'woken_by' } },
    ]);
    expect(linksOf(third)).toEqual([
      ['previous_turn', second.id],
      ['woken_by', (await trace.find('timer')).id],
    ]);
    const parentsOf = (name: string) => trace.named(name).map(({ parent }) => parent);
    expect(['before the question', 'step prepare', 'inside the step', 'after the answer'].map(parentsOf)).toEqual([
      [first.id],
      [first.id],
      [trace.named('step prepare')[0]?.id],
      [second.id],
    ]);
  });

  test('goes out to an A2A remote, and comes in by A2A', async () => {
    const { trace, task } = await traced({ capability: 'remote' });
    expect(task.state).toBe('completed');
    const path = trace.above(await trace.find('invoke_agent echo'));
    const at = path.findIndex(({ kind }) => kind === 'client');
    expect(path.slice(at, at + 2)).toMatchObject([
      { name: 'SendStreamingMessage', attributes: { 'server.address': '127.0.0.1' } },
      {
        name: 'POST /a2a/:name/*',
        state: 'shop=7',
        attributes: {
          'a2a.method.name': 'SendStreamingMessage',
          'a2a.protocol.version': '1.0',
          'a2a.message.id': path[at]?.attributes['a2a.message.id'] ?? 'missing',
          'a2a.task.id': path.at(-1)?.attributes['handbrain.task.id'],
          'a2a.task.state': expect.stringMatching(/^TASK_STATE_/),
        },
      },
    ]);
  });

  test("comes in by MCP's _meta, before the headers' own", async () => {
    const [trace, transport] = [new Trace(collector), new Trace(collector)];
    const params = { name: 'start_task', arguments: { capability: 'echo', input: PAYLOAD }, _meta: trace.context };
    const headers = { accept: 'application/json, text/event-stream', ...transport.context };
    const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
    await (await mesh.api.fetch('POST', '/mcp', { body, headers })).text();
    expect((await trace.pathTo('invoke_agent echo')).slice(0, 2)).toEqual([
      'handbrain-gateway server POST /mcp',
      'handbrain-gateway server tools/call start_task',
    ]);
    expect((await trace.find('POST /mcp')).links).toMatchObject([{ trace: transport.id, id: transport.caller }]);
  });

  test('goes out to an endpoint and a program, and counts the tokens of a model', async () => {
    const run = (capability: string) => traced({ capability });
    const [http, command, chat] = await Promise.all([run('endpoint'), run('environment'), run('thinker')]);
    expect(told.headers).toMatchObject(http.trace.contextOf(await http.trace.find('POST')));
    const { traceparent } = command.trace.contextOf(await command.trace.find('step command'));
    expect(command.task.output?.result).toContain(`TRACEPARENT=${traceparent}\nTRACESTATE=shop=7`);
    expect((await chat.trace.find('chat tiny')).attributes).toMatchObject({
      'gen_ai.provider.name': 'anthropic',
      'gen_ai.usage.input_tokens': 321,
      'gen_ai.usage.output_tokens': 12,
    });
  });
});

describe("a caller's context", () => {
  test('that is not sampled is passed on, and exports nothing', async () => {
    const quiet = new Trace(collector, '00');
    const { output } = await submit({ capability: 'environment' }, quiet.context);
    expect(output?.result).toMatch(new RegExp(`TRACEPARENT=00-${quiet.id}-\\w{16}-00`));
    // Each service exports in order.
    await (await traced({ capability: 'echo' })).trace.find('invoke_agent echo');
    expect(quiet.spans).toEqual([]);
  });

  test('that is malformed is ignored, and another one does not make another request', async () => {
    const send = (traceparent: string) => submit({ capability: 'echo' }, { traceparent, 'idempotency-key': 'same' });
    const { task_id } = await send(`00-${'0'.repeat(32)}-${'1'.repeat(16)}-01`);
    expect(await send(new Trace(collector).context.traceparent)).toMatchObject({ task_id, state: 'completed' });
    const isRoot = ({ parent, attributes }: Span) => parent === '' && attributes['handbrain.task.id'] === task_id;
    expect((await until('it has a trace', () => collector.spans.find(isRoot))).name).toBe('POST /v1/tasks');
  });
});

describe('logs', () => {
  test('and spans tell of a failure by its kind, and logs of each step in the life of its task', async () => {
    const { trace, task } = await traced({ capability: 'breaker' });
    for (const name of ['step break', 'invoke_agent breaker'])
      expect(await trace.find(name)).toMatchObject({ failed: true, attributes: { 'error.type': 'RangeError' } });
    const { task_id, session_id } = task;
    const ids = { task_id, session_id, run_id: `${task_id}.r1`, trace_id: trace.id };
    const thrown = { type: 'RangeError' };
    expect(await logged('A run failed', task)).toMatchObject({ ...ids, level: 'warn', agent_id: 'breaker', thrown });
    expect(await logged('A handler threw', task)).toMatchObject({ ...ids, thrown });
    expect(await logged('A task failed', task)).toMatchObject({ ...ids, level: 'warn', reason: 'not_retryable' });
    const events = linesOf(logOf()).flatMap((line) => (line.task_id === task_id && line.event) || []);
    expect(events).toEqual(['task.queued', 'task.running', 'run.ended', 'task.failed']);
  });

  test('tell of a halt', async () => {
    const { task } = await traced({ team: 'desk', stop_conditions: { max_runs: 1 } });
    expect(await logged('A task was halted', task)).toMatchObject({ level: 'warn', reason: 'max_runs' });
  });

  test('tell once of a collector that refuses, and one that is silent holds nothing up', async () => {
    const complaints = () => linesOf(mesh.gateway.process.stderr).filter(({ collector }) => collector);
    for (const mood of ['refusing', 'refusing', 'refusing', 'silent'] as const) {
      const { length } = collector.requests;
      collector.mood = mood;
      expect((await traced({ capability: 'echo' })).task.state).toBe('completed');
      const isGateways = ({ body }: { body: Buffer }) => body.includes('handbrain-gateway');
      await until('it has tried', () => collector.requests.slice(length).some(isGateways));
    }
    expect(await mesh.gateway.stop()).toBe(0);
    expect(complaints()).toMatchObject([{ level: 'warn', collector: collector.url, cause: 401 }]);
    expect(complaints()[0]).not.toHaveProperty('trace_id');
    collector.mood = 'well';
  });

  test('and spans hold no payload, and no key of the collector', () => {
    expect(logOf()).toContain('question.answered');
    expect(logOf().match(new RegExp(`.*(${PAYLOAD}|${COLLECTOR_KEY}).*`, 'g'))).toBeNull();
    expect(collector.requests.filter(({ body }) => body.includes(PAYLOAD)).length).toBe(0);
  });
});

describe('settings', () => {
  /** Runs two tasks under `up`, and stops it. No span is exported before that. */
  async function underUp(env: Record<string, string>) {
    const [project, trace] = [await Project.create(), new Trace(collector)];
    try {
      const endpoint = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/v1/traces` };
      const all = { ...endpoint, OTEL_BSP_SCHEDULE_DELAY: '3600000', HANDBRAIN_LEASE: '15s', ...env };
      const up = await project.up(FIXTURES, all);
      const api = new Api(up.url, up.token);
      const run = async (capability: string, headers = {}) =>
        (await submit({ capability }, headers, api)).output?.result;
      const results = { sdk: await run('inspector'), variables: await run('environment', trace.context) };
      process.kill(up.process.pid, 'SIGTERM');
      expect(await up.process.exited).toBe(0);
      return { trace, ...results, isStored: await project.holds('traceparent') };
    } finally {
      await project.remove();
    }
  }

  test('`up` names each service, samples as it is told, and exports what is left when it stops', async () => {
    const env = {
      OTEL_SERVICE_NAME: 'all',
      OTEL_TRACES_SAMPLER: 'parentbased_traceidratio',
      OTEL_TRACES_SAMPLER_ARG: '0',
    };
    const { trace, ...seen } = await underUp(env);
    expect(seen).toMatchObject({ sdk: 'on', isStored: true });
    const path = trace.above(await trace.find('invoke_agent environment'));
    expect(new Set(path.map(({ resource }) => resource['service.name']))).toEqual(
      new Set(['handbrain-gateway', 'handbrain-runtime', 'handbrain-worker']),
    );
    expect(collector.spans.filter(({ name }) => name === 'invoke_agent inspector')).toEqual([]);
  });

  test('with tracing off, nothing is loaded, stored, passed on or exported', async () => {
    const { trace, ...seen } = await underUp({ OTEL_SDK_DISABLED: 'true' });
    expect(seen).toEqual({ sdk: 'off', isStored: false, variables: expect.not.stringContaining('TRACE') });
    expect(trace.spans).toEqual([]);
  });

  test('a protocol that is not spoken is refused by name', async () => {
    const refused = mesh.launch(['serve', 'runtime'], { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' });
    expect(await refused.exited).toBe(1);
    expect(refused.stderr).toMatch(/^error: OTEL_EXPORTER_OTLP_PROTOCOL: only http\/protobuf/);
  });
});

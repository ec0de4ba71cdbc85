import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate as nextLoop } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import getPort from 'get-port';
import type { Agent, Context, ToolResult } from '#sdk';
import { agent, thrownBy } from '../agents.spec.support.js';
import { createTestMesh, type TestMesh, type TestMeshOptions } from '../index.js';
import { startToolServer, type ToolServer } from './tool-server.spec.support.js';

const EVERYTHING = 'node_modules/@modelcontextprotocol/server-everything/dist/index.js';
const DONE = { content: [{ type: 'text' as const, text: 'exported' }] };

const meshWith = (
  tools: Agent['tools'],
  work: (ctx: Context, input: never) => unknown,
  options?: Partial<TestMeshOptions>,
) =>
  createTestMesh({
    agents: [{ ...agent('clerk', work), tools }],
    teams: [{ team: { name: 'patient', leader: 'clerk' }, transport: { capability: 'S3' } }],
    replay: true,
    patience: '60s',
    ...options,
  });

const failureOf = async (mesh: TestMesh) =>
  (await mesh.run({ agent: 'clerk', stop_conditions: { max_retries: 0 } })).reason;

describe('server-everything, which speaks the old revision', () => {
  test('over stdio it lists, calls, runs a task, and sees only the variables named', async () => {
    Object.assign(process.env, { NAMED_FOR_TOOLS: 'yes', UNNAMED_FOR_TOOLS: 'no' });
    const tools = { all: { command: [process.execPath, EVERYTHING], env: ['NAMED_FOR_TOOLS'] } };
    const mesh = meshWith(tools, async (ctx) => ({
      report: ctx.tools.call('report', 'simulate-research-query', { topic: 'tides' }),
      names: (await ctx.tools.list()).map(({ name }) => name),
      sum: (await ctx.tools.call('sum', 'all:get-sum', { a: 2, b: 3 })).text,
      env: Object.keys(JSON.parse((await ctx.tools.call('env', 'get-env')).text) as object).filter((name) =>
        name.endsWith('_FOR_TOOLS'),
      ),
      unknown: await thrownBy(ctx.tools.call('typo', 'Echo')),
      text: (await ctx.tools.call('report', 'simulate-research-query')).text,
    }));
    expect((await mesh.run({ team: 'patient' })).output?.result).toMatchObject({
      names: expect.arrayContaining(['all:echo']),
      sum: 'The sum of 2 and 3 is 5.',
      env: ['NAMED_FOR_TOOLS'],
      unknown: expect.stringMatching(/"all:Echo" failed: .* no such tool .*echo/),
      text: expect.stringContaining('Research Report: tides'),
    });
  });

  test('over HTTP a call goes through after the server has restarted, and forgotten its session', async () => {
    const port = await getPort();
    const url = `http://127.0.0.1:${port}/mcp`;
    const mesh = meshWith(
      { all: { url } },
      async (ctx, message) => (await ctx.tools.call('echo', 'echo', { message })).text,
    );
    for (const input of ['one', 'two']) {
      const server = spawn(process.execPath, [EVERYTHING, 'streamableHttp'], { env: { PORT: String(port) } });
      try {
        await once(server.stderr, 'data');
        expect(await mesh.run({ agent: 'clerk', input })).toMatchObject({ output: { result: `Echo: ${input}` } });
      } finally {
        server.kill('SIGKILL');
        await once(server, 'exit');
      }
    }
  });
});

describe('a program behind a launcher, which dies if it is asked for its revision', () => {
  const code = `import json, os, subprocess, sys, time
for line in sys.stdin:
    asked = json.loads(line)
    tool = asked.get('params', {}).get('name')
    if asked['method'] == 'server/discover': sys.exit(1)
    if tool == 'hang': time.sleep(1000)
    if tool == 'die': subprocess.Popen(['sleep', '1000']); sys.exit('Out of memory')
    if 'id' in asked: print('A log line\\n' + json.dumps({'jsonrpc': '2.0', 'id': asked['id'], 'result': {
        'protocolVersion': '2025-06-18', 'capabilities': {'tools': {}}, 'serverInfo': {'name': 'old', 'version': '1'},
        'tools': [{'name': name, 'inputSchema': {'type': 'object'}} for name in ['pid', 'hang', 'die']],
        'content': [{'type': 'text', 'text': str(os.getpid())}]}}), flush=True)`;

  test.each([
    // The program's start counts towards it too.
    ['hang', '10s', 'took longer than its timeout'],
    ['die', '1m', 'Out of memory'],
  ])('is ended and started again after a call that makes it %s', async (tool, timeout, cause) => {
    const command = ['sh', '-c', 'python3 -c "$0"; exit', code];
    const mesh = meshWith({ old: { command, timeout } }, async (ctx) => {
      const first = (await ctx.tools.call('first', 'pid')).text;
      const error = await thrownBy(ctx.tools.call('fault', tool));
      return { error, isNew: (await ctx.tools.call('second', 'pid')).text !== first };
    });
    const { output } = await mesh.run({ agent: 'clerk' });
    expect(output?.result).toEqual({ error: expect.stringContaining(cause), isNew: true });
  });
});

describe('a server of the new revision', () => {
  let shop: ToolServer;
  beforeEach(async () => void (shop = await startToolServer()));
  afterEach(() => shop.close());

  const exporting = (timeout?: string, options?: Partial<TestMeshOptions>) =>
    meshWith(
      { shop: { url: shop.url, timeout } },
      async (ctx) => (await ctx.tools.call('all', 'export')).text,
      options,
    );

  test('a call is stored, is paid for, and carries its key and the headers', async () => {
    process.env.SHOP_KEY = 'key-of-the-shop';
    const mesh = meshWith(
      { shop: { url: shop.url, headers: { Authorization: 'Bearer ${SHOP_KEY}' } } },
      async (ctx) => {
        const results = [
          await ctx.tools.call('tea', 'price', { item: 'tea' }, { cost: 2 }),
          await ctx.tools.call('back', 'refund'),
        ];
        await ctx.sleep('rest', '1m');
        return results.map(({ text, data, is_error }: ToolResult) => [text, data, is_error]);
      },
    );
    const { task_id } = await mesh.run({ agent: 'clerk' });
    await mesh.advance('1m');
    expect(await mesh.get(task_id)).toMatchObject({
      output: {
        result: [
          ['tea: 3', { price: 3 }, false],
          ['No such order', null, true],
        ],
      },
      usage: { cost: 2 },
    });
    expect(shop.calls).toEqual([{ tool: 'price', key: expect.stringMatching(/^\w{24}$/) }, { tool: 'refund' }]);
    expect(shop.authorization).toBe('Bearer key-of-the-shop');
  });

  test('a result that misses its schema is refused, and no pattern holds up the worker', async () => {
    const mesh = meshWith({ shop: { url: shop.url } }, (ctx) => ctx.tools.call('get', 'code'));
    expect((await failureOf(mesh))?.message).toContain('must match pattern');
  });

  test('a run sees and calls only what it is permitted', async () => {
    const mesh = meshWith({ shop: { url: shop.url } }, async (ctx) => [
      (await ctx.tools.list()).map(({ name }) => name),
      await thrownBy(ctx.tools.call('back', 'refund')),
    ]);
    const { output } = await mesh.run({ agent: 'clerk', permissions: ['tool:shop:price'] });
    expect(output?.result).toEqual([
      ['shop:price'],
      expect.stringMatching(/^not_permitted: "tool:shop:refund".*scope/),
    ]);
    expect(shop.calls).toEqual([]);
  });

  test('under S3 a long call waits on no worker, and outlasts an outage of its server', async () => {
    const mesh = exporting();
    const { task_id, state } = await mesh.run({ team: 'patient' });
    expect(state).toBe('waiting');
    shop.fault = (response) => response.destroy();
    await mesh.advance('5m');
    shop.fault = undefined;
    await shop.jobs[0]?.complete(DONE);
    await mesh.advance('1m');
    expect(await mesh.get(task_id)).toMatchObject({ output: { result: 'exported' }, runs: [{ outcome: 'submitted' }] });
    expect(shop.jobs).toHaveLength(1);
  });

  test('under S1 it is awaited within the turn', async () => {
    const mesh = exporting(undefined, { patience: '50ms' });
    const { task_id } = await mesh.run({ agent: 'clerk' });
    while (!shop.jobs[0]) await nextLoop();
    await shop.jobs[0].complete(DONE);
    while ((await mesh.get(task_id)).state === 'running');
    expect((await mesh.get(task_id)).output?.result).toBe('exported');
  });

  test('a cancel reaches a long call', async () => {
    const mesh = exporting();
    await mesh.cancel((await mesh.run({ team: 'patient' })).task_id);
    expect(shop.jobs.map(({ signal }) => signal.aborted)).toEqual([true]);
  });

  test('a long call that fails costs a run, and the retry makes it again', async () => {
    const mesh = exporting();
    const { task_id } = await mesh.run({ team: 'patient' });
    await shop.jobs[0]?.fail({ code: -32603, message: 'Disk full' });
    await mesh.advance('1m');
    await shop.jobs[1]?.complete(DONE);
    await mesh.advance('1m');
    expect((await mesh.get(task_id)).runs).toMatchObject([
      { error: 'The tool "shop:export" failed: Its task ended as failed: Disk full' },
      { outcome: 'submitted' },
    ]);
  });

  test('a long call is canceled at its timeout', async () => {
    expect((await failureOf(exporting('2s')))?.message).toContain('"shop:export" took longer than its timeout of 2s');
    expect(shop.jobs.map(({ signal }) => signal.aborted)).toEqual([true]);
  });

  test.each<[string, ToolServer['fault'], string]>([
    ['is down', (response) => response.destroy(), 'Cannot reach http://127.0.0.1'],
    ['is silent', () => undefined, 'took longer than its timeout of 2s'],
    ['is broken', (response) => response.writeHead(500).end('Oops'), 'Oops'],
    ['sends a page', (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>'), 'text/html'],
    [
      'ends its stream',
      (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(),
      'without an answer',
    ],
  ])('a server that %s fails the run with the cause, and the next task goes through', async (_, fault, cause) => {
    const mesh = meshWith({ shop: { url: shop.url, timeout: '2s' } }, (ctx) => ctx.tools.call('back', 'refund'));
    expect(await failureOf(mesh)).toBeNull();
    shop.fault = fault;
    expect(await failureOf(mesh)).toEqual({ code: 'max_retries', message: expect.stringContaining(cause) });
    shop.fault = undefined;
    expect(await failureOf(mesh)).toBeNull();
  });
});

test.each<[Agent['tools'], string, string]>([
  [undefined, 'not_retryable', 'names no server under "tools"'],
  [{ a: { command: ['a'] }, b: { command: ['b'] } }, 'not_retryable', 'as SERVER:TOOL (servers: a, b)'],
  [{ a: { command: ['no-such-tool-server'] } }, 'not_retryable', 'no-such-tool-server'],
  [{ a: { command: ['sh'], cwd: 'no-such-folder' } }, 'not_retryable', 'no-such-folder'],
  [{ a: { command: ['sh', '-c', 'echo No licence >&2'] } }, 'max_retries', 'No licence'],
])('with the servers %j, a call fails as %s: %s', async (tools, code, cause) => {
  const mesh = meshWith(tools, (ctx) => ctx.tools.call('try', 'echo'));
  expect(await failureOf(mesh)).toEqual({ code, message: expect.stringContaining(cause) });
});

test.each([
  [[{ url: 'http://127.0.0.1' }], 'tools: must name each server'],
  [{ 'a:b': { command: ['a'] } }, 'must be 1 to 64 letters'],
  [{ a: { cmd: ['a'] } }, 'tools.a: must have a command or a url'],
  [
    { a: { url: 'http://127.0.0.1', headers: { key: '${HANDBRAIN_TOKEN}' } } },
    'tools.a.headers.key: HANDBRAIN_ variables',
  ],
  [{ a: { command: ['a'], args: ['b'] } }, 'args'],
])('the servers %j are refused at the start', (tools, cause) => {
  expect(() => meshWith(tools as never, () => null)).toThrow(cause);
});

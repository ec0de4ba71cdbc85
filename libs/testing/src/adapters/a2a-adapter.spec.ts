import { setImmediate as nextLoop } from 'node:timers/promises';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import type { Task } from '#sdk';
import { createTestMesh } from '../index.js';
import { adapterFile, gate, listen, stockServer, type Stock, type Work } from './remote.spec.support.js';

afterEach(() => {
  jest.restoreAllMocks();
});

const never = new Promise(() => undefined);
const containing = (text: string): unknown => expect.stringContaining(text);

/** Every turn is replayed, as if it went to another worker. */
async function meshOf({ url }: Pick<Stock, 'url'>, collaboration?: 'S1' | 'S2' | 'S3', fields: object = {}) {
  const mesh = createTestMesh({
    agents: await adapterFile({ a2a: url, ...fields }),
    teams: [{ team: { name: 'desk', leader: 'far' }, ...(collaboration && { transport: { collaboration } }) }],
    replay: true,
    patience: '30s',
  });
  /** Lets the polls and retries that are due within the time go by. */
  const after = async ({ task_id }: Task, time = '10s') => {
    await mesh.advance(time);
    return mesh.get(task_id);
  };
  const run = async (spec: object = {}, time?: string) =>
    after(await mesh.run({ team: 'desk', input: 'Go', ...spec }), time);
  const answer = async ({ task_id, questions }: Task, value: unknown) =>
    after(await mesh.answer(task_id, questions[0]?.question_id ?? '', value));
  return { mesh, run, after, answer };
}

const completes = (text: string) => (work: Work) => {
  work.begin();
  work.complete({ text });
};

const hangs = (work: Work) => {
  work.begin();
  work.status('WORKING', 'Busy');
  return never;
};

const asks = (state: string) => (work: Work) => {
  work.begin();
  if (work.nth === 0) work.status(state, 'Which city?');
  else work.complete({ data: { city: 'Oslo' } });
};

describe.each([
  ['JSONRPC', false],
  ['HTTP+JSON', false],
  ['JSONRPC', true],
  ['HTTP+JSON', true],
] as const)('over %s, with version 0.3: %s', (binding, legacy) => {
  test.each(['S1', 'S2', 'S3'] as const)('a question goes to a person, and the answer back, by %s', async (way) => {
    const stock = await stockServer(asks('INPUT_REQUIRED'), { binding, legacy });
    const { run, answer } = await meshOf(stock, way);
    const asking = await run();
    expect(asking).toMatchObject({ state: 'input_required', questions: [{ question: 'Which city?' }] });
    expect(await answer(asking, 'Oslo')).toMatchObject({ state: 'completed', output: { result: { city: 'Oslo' } } });
    const [first, second] = stock.messages;
    expect(stock.messages).toHaveLength(2);
    expect(second).toMatchObject({ taskId: first?.taskId, parts: [{ text: 'Oslo' }] });
    expect(stock.calls.some((call) => /stream/i.test(call))).toBe(way === 'S2');
    expect(stock.headers[0]).toMatchObject({
      'a2a-version': legacy ? '0.3' : '1.0',
      'idempotency-key': first?.messageId,
    });
  });

  test('a cancel reaches the remote while the run waits on no worker', async () => {
    const stock = await stockServer(hangs, { binding, legacy });
    const { mesh, run } = await meshOf(stock, 'S3');
    const { task_id, state } = await run();
    expect([state, await mesh.output(task_id)]).toEqual(['waiting', ['Busy']]);
    await mesh.cancel(task_id);
    await mesh.advance('1d');
    expect(stock.canceled).toEqual([stock.messages[0]?.taskId]);
    expect(stock.calls.filter((call) => /cancel/i.test(call))).toHaveLength(1);
  });

  test('a task that the remote has lost is started again', async () => {
    const agent = (work: Work) => (work.nth === 0 ? hangs(work) : completes('Second')(work));
    const stock = await stockServer(agent, { binding, legacy });
    const { run, after } = await meshOf(stock, 'S3');
    const task = await run();
    const lost = stock.messages[0]?.taskId ?? '';
    stock.before = (request, _, next) => {
      request.url = request.url.replace(lost, 'unknown');
      request.body &&= JSON.parse(JSON.stringify(request.body).replace(lost, 'unknown')) as unknown;
      next();
    };
    expect(await after(task, '1m')).toMatchObject({
      output: { result: 'Second' },
      runs: [{ error: containing('no longer knows the task') }, { outcome: 'submitted' }],
    });
  });
});

describe('a card', () => {
  test('gives capabilities, and neither name nor version', async () => {
    const ids = ['work', 'Plan a trip!', 'a/b', 'a b', '🙂', '_x'];
    const stock = await stockServer(completes('Done'), { card: { skills: ids.map((id) => ({ id, name: id })) } });
    const [agent] = await adapterFile({ a2a: `${stock.url}/.well-known/agent-card.json` });
    expect([agent?.agent_id, agent?.version]).toEqual(['far', undefined]);
    const hashed = (name: string): unknown => expect.stringMatching(`^${name}-[0-9a-f]{8}$`);
    const names = ['work', 'Plan-a-trip', hashed('a-b'), hashed('a-b'), hashed('skill'), 'x'];
    expect(agent?.capabilities.map(({ name }) => name)).toEqual(names);

    await (await meshOf(stock)).mesh.run({ capability: 'Plan-a-trip' });
    await (await meshOf(stock, 'S2', { capabilities: [{ name: 'split', skill: 'a/b' }] })).run();
    expect(stock.messages.map(({ metadata }) => metadata)).toEqual([{ skillId: 'Plan a trip!' }, { skillId: 'a/b' }]);
  });

  test.each([
    ['<html>', 'it is not a JSON object'],
    ['{"supportedInterfaces": [{"url": "h:1", "protocolBinding": "GRPC"}]}', 'no JSONRPC or HTTP+JSON interface'],
    [' '.repeat(2 << 20), 'a body of more than 1048576 bytes'],
  ])('that is of no use is refused with the cause (%#)', async (text, cause) => {
    await expect(adapterFile({ a2a: await listen((_, response) => response.end(text)) })).rejects.toThrow(cause);
  });

  test('that names another origin leads the headers there only if the file names it too', async () => {
    const other = await stockServer(completes('Done'));
    const supportedInterfaces = [{ url: `${other.url}/a2a`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
    const home = await stockServer(completes('Done'), { card: { supportedInterfaces } });
    other.before = (_, response) => void response.sendStatus(401);
    const a2a = { url: home.url, headers: { authorization: 'Bearer key' } };
    const { run } = await meshOf(home, 'S2', { a2a });
    expect((await run()).runs).toMatchObject([{ error: containing("the file's headers are not sent") }]);
    await (await meshOf(home, 'S2', { a2a: { ...a2a, origins: [`${other.url}/`] } })).run();
    expect(other.headers.map(({ authorization }) => authorization)).toEqual([undefined, 'Bearer key']);
    await expect(adapterFile({ a2a: { ...a2a, origins: [`${other.url}/a2a`] } })).rejects.toThrow('with no path');
  });
});

test('progress and chunks are streamed, unless the card has no streaming', async () => {
  const agent = (work: Work) => {
    work.begin();
    work.status('WORKING', 'Thinking');
    work.artifact([{ text: 'Hel' }], {});
    work.artifact([{ text: 'lo' }], { append: true, lastChunk: true });
    work.status('COMPLETED');
  };
  const { mesh, run } = await meshOf(await stockServer(agent));
  const { task_id, output } = await run();
  expect([output?.result, await mesh.output(task_id)]).toEqual(['Hello', ['Thinking', 'Hel', 'lo']]);

  const plain = await stockServer(agent, { streaming: false });
  expect((await (await meshOf(plain, 'S2')).run()).output?.result).toBe('Hello');
  expect(new Set(plain.calls)).toEqual(new Set(['SendMessage', 'GetTask']));
});

test.each(['S1', 'S2', 'S3'] as const)('a direct reply, or a last message, is the result by %s', async (way) => {
  const stock = await stockServer((work) => {
    if (work.nth === 0) {
      work.reply('Direct');
      return;
    }
    work.begin();
    work.status('COMPLETED', 'Last');
  });
  const { run } = await meshOf(stock, way);
  expect([(await run()).output?.result, (await run()).output?.result]).toEqual(['Direct', 'Last']);
});

test('a day of work neither stalls the task nor floods the remote', async () => {
  const { passed, open } = gate();
  const stock = await stockServer(async (work) => {
    work.begin();
    await passed;
    work.complete({ text: 'At last' });
  });
  const mesh = createTestMesh({
    agents: await adapterFile({ a2a: stock.url }),
    teams: [{ team: { name: 'desk', leader: 'far' }, transport: { collaboration: 'S3' } }],
  });
  const { task_id } = await mesh.run({ team: 'desk' });
  await mesh.advance('1d');
  expect(stock.calls.length).toBeLessThan(330);
  open();
  await mesh.advance('10m');
  expect(await mesh.get(task_id)).toMatchObject({ output: { result: 'At last' }, runs: [{ number: 1 }] });
});

test('the handoff and a rework go as words, in one context for each session', async () => {
  const stock = await stockServer(completes('Draft'));
  const { mesh, run } = await meshOf(stock);
  const { task_id } = await run({ input: { n: 1 }, goal: 'Count', known_facts: ['One is odd'], session_id: 'chat' });
  await mesh.rework(task_id, 'Too short');
  await run({ input: { text: 'More' }, session_id: 'chat' });
  await run({ session_id: 'other' });
  const brief = 'Goal: Count\n\nKnown facts:\n- One is odd';
  expect(stock.messages.slice(0, 3).map(({ parts }) => parts)).toEqual([
    [{ data: { n: 1 } }, { text: brief }],
    [{ data: { n: 1 } }, { text: `${brief}\n\nYour last result: Draft\n\nIt was sent back, because: Too short` }],
    [{ text: 'More' }],
  ]);
  expect(stock.messages.map(({ contextId }) => contextId === stock.messages[0]?.contextId)).toEqual([
    true,
    true,
    true,
    false,
  ]);
  expect(new Set(stock.messages.map(({ messageId }) => messageId)).size).toBe(4);
});

test('a remote that takes only text, and makes its own contexts, is obliged', async () => {
  const stock = await stockServer(completes('{"n": 2}'), { card: { defaultInputModes: ['text'] } });
  stock.before = (request, response, next) => {
    const { id, params } = request.body as { id: number; params: { message?: { contextId?: string } } };
    if (params.message?.contextId) response.json({ jsonrpc: '2.0', id, error: { code: -32602, message: 'Not mine' } });
    else next();
  };
  const { run } = await meshOf(stock, 'S2', { capabilities: [{ name: 'work', output_schema: { n: 'number' } }] });
  expect((await run({ input: { n: 1 } })).output?.result).toEqual({ n: 2 });
  expect(stock.messages).toMatchObject([{ parts: [{ text: '{"n":1}' }] }]);
});

test('files pass both ways, and a URL elsewhere stays a link', async () => {
  let fetched = 0;
  const elsewhere = await listen((_, response) => response.end(String((fetched += 1))));
  const stock: Stock = await stockServer((work) => {
    work.begin();
    work.complete(
      { text: 'See the files' },
      { raw: btoa('inline'), filename: 'a.txt', mediaType: 'text/plain' },
      { url: `${stock.url}/b`, filename: 'b.txt', mediaType: 'no type' },
      { url: elsewhere, filename: 'c.txt' },
    );
  });
  stock.before = ({ path, headers }, response, next) => (path === '/b' ? void response.send(headers['x-key']) : next());
  const { mesh, run } = await meshOf(stock, 'S2', { a2a: { url: stock.url, headers: { 'x-key': 'with key' } } });
  const { ref } = await mesh.artifacts.put('scan');
  const { task_id, output } = await run({ references: [{ ref, name: 'scan.txt' }] });
  expect(stock.messages[0]?.parts.at(-1)).toMatchObject({ raw: btoa('scan'), filename: 'scan.txt' });
  const read = async (name: string) => (await mesh.artifacts.get({ task_id, name })).text();
  expect([await read('a.txt'), await read('b.txt'), fetched]).toEqual(['inline', 'with key', 0]);
  expect(output).toMatchObject({ result: 'See the files', sources: [{ size: 6 }, { size: 8 }, { url: elsewhere }] });
});

test('a file that is too large for an event of a stream starts the work once', async () => {
  // The stock server complains of a subscription that comes too late.
  jest.spyOn(console, 'error').mockReturnValue();
  const stock = await stockServer(completes('Read'));
  const { mesh, run } = await meshOf(stock, 'S2');
  const { ref } = await mesh.artifacts.put(Buffer.alloc(4 << 20));
  expect([(await run({ references: [ref] })).output?.result, stock.messages.length]).toEqual(['Read', 1]);
});

test('a cancel reaches the remote while the run waits for a person', async () => {
  const stock = await stockServer(asks('INPUT_REQUIRED'));
  const { mesh, run } = await meshOf(stock);
  await mesh.cancel((await run()).task_id);
  expect(stock.calls.at(-1)).toBe('CancelTask');
});

test.each(['S2', 'S3'] as const)(
  'a cancel reaches a remote that has not yet said what its task is, by %s',
  async (way) => {
    const { passed, open } = gate();
    const stock = await stockServer((work) => passed.then(() => hangs(work)));
    const mesh = createTestMesh({
      agents: await adapterFile({ a2a: stock.url }),
      teams: [{ team: { name: 'desk', leader: 'far' }, transport: { collaboration: way } }],
      patience: '10ms',
    });
    const { task_id } = await mesh.run({ team: 'desk' });
    while (stock.messages.length === 0) await mesh.advance('0ms').then(() => nextLoop());
    await mesh.cancel(task_id);
    open();
    while (stock.canceled.length === 0) await mesh.advance('0ms').then(() => nextLoop());
    expect(stock.canceled).toEqual([stock.messages[0]?.taskId]);
  },
);

test('unless a team chooses, a stream is left after a minute, and the worker is free', async () => {
  const stock = await stockServer(hangs);
  const later = Date.now() + 600_000;
  const { run } = await meshOf(stock);
  stock.before = (_, __, next) => {
    jest.spyOn(Date, 'now').mockReturnValue(later);
    next();
  };
  expect((await run()).state).toBe('waiting');
  expect([...new Set(stock.calls)]).toEqual(['SendStreamingMessage', 'GetTask']);
});

test('a person says whether an authorization has been given', async () => {
  // The stock server complains of its own first stream, which it keeps open.
  jest.spyOn(console, 'error').mockReturnValue();
  const stock = await stockServer(asks('AUTH_REQUIRED'));
  const { run, answer } = await meshOf(stock);
  const asking = await run();
  expect(asking.questions).toMatchObject([{ question: containing('needs authorization: Which city?') }]);
  expect((await answer(asking, true)).state).toBe('completed');

  stock.messages.length = 0;
  expect(await answer(await run(), false)).toMatchObject({
    state: 'failed',
    reason: { message: containing('not given') },
  });
  expect(stock.calls.at(-1)).toBe('CancelTask');
});

test('an answer that the remote refuses is asked for again', async () => {
  const stock = await stockServer(asks('INPUT_REQUIRED'), { binding: 'HTTP+JSON' });
  const { run, answer } = await meshOf(stock);
  stock.before = (request, response, next) =>
    JSON.stringify(request.body ?? '').includes('Atlantis')
      ? void response.status(400).json({ error: { message: 'No such city' } })
      : next();
  const again = await answer(await run(), 'Atlantis');
  expect(again.questions).toMatchObject([{ question: expect.stringMatching(/^Which city\?.*No such city/) }]);
  expect((await answer(again, 'Oslo')).state).toBe('completed');
});

describe('a remote that', () => {
  test('fails gets a new task, and one that rejects gets none', async () => {
    const stock = await stockServer((work) => {
      work.begin();
      work.status(work.nth === 0 ? 'FAILED' : 'REJECTED', work.nth === 0 ? 'Out of ink' : 'Not my field');
    });
    expect(await (await meshOf(stock)).run()).toMatchObject({
      reason: { code: 'not_retryable' },
      runs: [{ error: containing('failed: Out of ink') }, { error: containing('rejected the task: Not my field') }],
    });
    expect(new Set(stock.messages.map(({ messageId }) => messageId)).size).toBe(2);
  });

  test('lies about its output fails the run, and is asked again', async () => {
    const stock = await stockServer((work) => completes(work.nth === 0 ? 'Many' : '{"n": 3}')(work));
    const { run } = await meshOf(stock, 'S2', { capabilities: [{ name: 'work', output_schema: { n: 'number' } }] });
    expect(await run()).toMatchObject({
      output: { result: { n: 3 } },
      runs: [{ error: containing('The result does not meet its schema') }, { outcome: 'submitted' }],
    });
  });

  test('is out of reach for a while is attached to again', async () => {
    const { passed, open } = gate();
    const stock = await stockServer(async (work) => {
      work.begin();
      await passed;
      work.complete({ text: 'Once' });
    });
    const { mesh, run, after } = await meshOf(stock, 'S3');
    let task = await run({}, '1s');
    stock.before = ({ socket }) => void socket.destroy();
    while (task.runs[0]?.outcome === null) task = await after(task, '400ms');
    expect(task.runs[0]?.error).toMatch(/Cannot reach http:\S+ other side closed/);
    stock.before = (_, __, next) => next();
    open();
    await mesh.advance('1m');
    expect([(await mesh.get(task.task_id)).output?.result, stock.messages.length]).toEqual(['Once', 1]);
  });

  test('was given up on has its task canceled, and gets a new one when a person retries', async () => {
    const stock = await stockServer((work) => (work.nth === 0 ? hangs(work) : completes('Anew')(work)));
    const { mesh, run, after } = await meshOf(stock, 'S3');
    stock.before = (_, response, next) => (stock.calls.at(-1) === 'GetTask' ? void response.sendStatus(502) : next());
    const { task_id, state } = await run({ stop_conditions: { max_retries: 0 } }, '1m');
    expect([state, stock.canceled.length]).toEqual(['failed', 1]);
    stock.before = (_, __, next) => next();
    expect((await after(await mesh.retry(task_id))).output?.result).toBe('Anew');
  });

  test('is busy is called again when it says, under the same key', async () => {
    const stock = await stockServer(completes('Done'));
    stock.before = (_, response, next) =>
      stock.calls.length > 1 ? next() : void response.set('retry-after', '60').sendStatus(429);
    const { run, after } = await meshOf(stock);
    const task = await run({}, '59s');
    expect([task.state, (await after(task)).runs.length]).toEqual(['waiting', 1]);
    expect(stock.messages).toMatchObject([{ messageId: stock.headers[0]?.['idempotency-key'] }]);
  });

  test.each(['S1', 'S2'] as const)('is slow fails the run at the timeout, by %s', async (way) => {
    const stock = await stockServer(hangs);
    const { run } = await meshOf(stock, way, { timeout: '700ms' });
    const { runs } = await run({ stop_conditions: { max_retries: 0 } });
    expect(runs).toMatchObject([{ error: containing('took longer than its timeout of 700ms') }]);
    expect(stock.canceled).toHaveLength(way === 'S2' ? 1 : 0);
  });

  test.each([
    ['<html>', 'malformed answer: Unexpected token'],
    ['{}', 'malformed answer: Invalid SendMessageResponse'],
    ['{"task": {}}', 'its task has the id ""'],
    ['{"task": {"id": "1", "status": {"state": "FINE"}}}', 'in no state that A2A has'],
    ['{"message": {"messageId": "1"}}', 'its message is empty'],
    ['null', 'malformed answer'],
  ])('answers %s fails the run with the cause', async (text, cause) => {
    const stock = await stockServer(hangs, { binding: 'HTTP+JSON' });
    stock.before = (_, response) => void response.type('json').send(text);
    const { state, runs } = await (await meshOf(stock, 'S3')).run();
    expect([state, runs.length, runs[0]?.error]).toEqual(['failed', 3, containing(cause)]);
  });
});

import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { createTestMesh } from '../index.js';
import { adapterFile, listen } from './remote.spec.support.js';

const containing = (text: string): unknown => expect.stringContaining(text);

type Call = Pick<IncomingMessage, 'method' | 'url' | 'headers'> & { body: string };

async function endpoint(answer: (response: ServerResponse, nth: number) => unknown, http = {}, fields = {}) {
  const calls: Call[] = [];
  const origin = await listen((request, response) => {
    const { method, url, headers } = request;
    void text(request).then((body) => answer(response, calls.push({ method, url, headers, body }) - 1));
  });
  const file = { capabilities: [{ name: 'call' }], http: { url: `${origin}/v1?key=1`, ...http }, ...fields };
  const mesh = createTestMesh({ agents: await adapterFile(file), replay: true, patience: '30s' });
  async function run(input?: unknown, time = '1m') {
    const { task_id } = await mesh.run({ capability: 'call', goal: 'Try', input });
    await mesh.advance(time);
    return mesh.get(task_id);
  }
  const keys = () => new Set(calls.map(({ headers }) => headers['idempotency-key']));
  return { calls, run, keys };
}

const json = { 'content-type': 'application/json' };

test.each([
  ['{"result": 1, "confidence": 0.5}', json, { result: 1, confidence: 0.5 }],
  ['{"result": 1, "took": 5}', json, { result: { result: 1, took: 5 } }],
  ['两行\n', {}, { result: '两行' }],
  [Buffer.from('café', 'latin1'), { 'content-type': 'text/plain; charset=ISO-8859-1' }, { result: 'café' }],
  ['', json, { result: '' }],
])('the input is posted, and %j is read', async (body, headers, output) => {
  const { calls, run } = await endpoint((response) => response.writeHead(200, headers).end(body));
  expect((await run({ n: 1 })).output).toMatchObject(output);
  expect(calls).toMatchObject([{ method: 'POST', url: '/v1?key=1', body: '{"n":1}', headers: json }]);
});

test('an endpoint may have the envelope', async () => {
  const { calls, run, keys } = await endpoint((response) => response.end(), { body: 'envelope' });
  const { task_id } = await run(1);
  const [idempotency_key] = keys();
  expect(JSON.parse(calls[0]?.body ?? '')).toMatchObject({
    input: 1,
    handoff: { goal: 'Try' },
    task: { task_id },
    idempotency_key,
  });
});

test('a GET has the input in its query, which cannot undo the URL', async () => {
  const { calls, run } = await endpoint((response) => response.end(), { method: 'get' });
  await run({ q: 'a&b=#c', n: [1, 2], none: null });
  expect((await run({ key: 2 })).runs).toMatchObject([{ error: containing('URL fixes') }]);
  expect((await run({ q: { deep: 1 } })).runs).toMatchObject([{ error: containing('too nested') }]);
  expect((await run('text')).runs).toMatchObject([{ error: containing('must be an object') }]);
  expect(calls).toMatchObject([{ method: 'GET', url: '/v1?key=1&q=a%26b%3D%23c&n=1&n=2' }]);
});

test.each<[string, number, (response: ServerResponse) => unknown]>([
  ['answered 422: No text', 1, (response) => response.writeHead(422).end('No text')],
  ['answered 500', 3, (response) => response.writeHead(500).end()],
  ['answered 429', 3, (response) => response.writeHead(429).end()],
  ['a wait of more than an hour', 1, (response) => response.writeHead(429, { 'retry-after': '9999' }).end()],
  ['after 10 waits', 1, (response) => response.writeHead(503, { 'retry-after': '0' }).end()],
  ['malformed JSON', 3, (response) => response.writeHead(200, json).end('{"a":')],
  ['other than utf-8 text', 1, (response) => response.end(Buffer.from([255]))],
  ['more than 8388608 bytes', 1, (response) => response.end(Buffer.alloc(9 << 20))],
  [
    'a body of more than',
    1,
    (response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(`data: ${'x'.repeat(999)}\n\n`.repeat(9000)),
  ],
  ['other side closed', 3, (response) => response.destroy()],
  ['broke off', 3, (response) => response.write('half', () => response.destroy())],
  ['more than 5 times', 1, (response) => response.writeHead(307, { location: '/again' }).end()],
])('"%s" fails %d run(s), all under one key', async (cause, count, answer) => {
  const { run, keys } = await endpoint(answer);
  const { state, runs } = await run();
  expect([state, runs.length, runs[0]?.error, keys().size]).toEqual(['failed', count, containing(cause), 1]);
});

test('a body that never ends meets the timeout', async () => {
  const { run } = await endpoint((response) => response.write('half'), {}, { timeout: '200ms' });
  expect((await run(null, '0ms')).runs).toMatchObject([{ error: containing('longer than its timeout of 200ms') }]);
});

test('Retry-After is waited for on no worker, and costs no run', async () => {
  const { run, calls } = await endpoint((response, nth) =>
    response.writeHead(nth % 2 ? 200 : 429, { 'retry-after': '90' }).end(),
  );
  expect(await run(null, '91s')).toMatchObject({ state: 'completed', runs: [{ number: 1 }] });
  expect([(await run(null, '89s')).state, calls.length]).toEqual(['waiting', 3]);
});

test('a result that misses its schema is asked for again, under the same key', async () => {
  const capabilities = [{ name: 'call', output_schema: { n: 'number' } }];
  const { run, keys } = await endpoint(
    (response, nth) => response.end(nth ? '{"n": 1}' : 'Back soon'),
    {},
    { capabilities },
  );
  expect(await run()).toMatchObject({
    state: 'completed',
    runs: [{ error: containing('does not meet its schema') }, {}],
  });
  expect(keys().size).toBe(1);
});

test('a redirect keeps the body and the headers within the origin, and is not followed out of it', async () => {
  let strayed = false;
  const elsewhere = await listen((_, response) => response.end(String((strayed = true))));
  const { run, calls } = await endpoint(
    (response, nth) => response.writeHead(302, { location: nth ? elsewhere : '/moved' }).end(),
    { headers: { 'x-key': 'mine' } },
  );
  expect((await run(1)).runs).toMatchObject([
    { error: containing(`another origin, which is not followed: ${elsewhere}`) },
  ]);
  expect(calls[1]).toMatchObject({ url: '/moved', body: '1', headers: { 'x-key': 'mine' } });
  expect(strayed).toBe(false);
});

test('a secret that the endpoint quotes is hidden', async () => {
  process.env.FAR_KEY = 'open-sesame';
  const { run, calls } = await endpoint((response) => response.writeHead(401).end('open-sesame is wrong'), {
    headers: { authorization: 'Bearer ${FAR_KEY}' },
  });
  expect((await run()).runs).toMatchObject([{ error: containing('401: [secret] is wrong') }]);
  expect(calls[0]?.headers.authorization).toBe('Bearer open-sesame');
});

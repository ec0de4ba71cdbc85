import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, jest, test } from '@jest/globals';
import { createClient } from './client.js';

// What a healthy gateway does not do on demand: refuse for a while, fall silent, or be some other server.

type Reply = (response: ServerResponse) => void;

let server: Server | undefined;

afterEach(() => {
  jest.useRealTimers();
  server?.close().closeAllConnections();
});

/** Gives the replies in turn, and the last one from then on. */
async function serve(replies: Reply[], retry_for = '100s') {
  const requests: IncomingMessage[] = [];
  server = createServer((request, response) => (replies[requests.push(request) - 1] ?? replies.at(-1))?.(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { requests, client: createClient({ url, token: 'secret', retry_for }) };
}

const json =
  (status: number, body: object, headers = {}): Reply =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify(body));
const event =
  (data: object): Reply =>
  (response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${JSON.stringify(data)}\n\n`);
const busy = { code: 'busy', detail: 'Too many tasks' };
const fakeClock = () => jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });

test('429 and 503 are tried again under one key, and the next call has another', async () => {
  const { client, requests } = await serve([json(429, busy), json(503, busy), json(201, { task_id: 'a' })]);
  expect(await client.submit({ capability: 'echo' })).toEqual({ task_id: 'a' });
  await client.submit({ capability: 'echo' });
  const [first, ...others] = requests.map(({ headers }) => headers['idempotency-key']);
  expect(others.map((key) => key === first)).toEqual([true, true, false]);
});

test('a Retry-After beyond the time for retries ends them at once', async () => {
  const { client, requests } = await serve([json(429, busy, { 'retry-after': '3600' })]);
  await expect(client.agents()).rejects.toMatchObject({ status: 429, code: 'busy', message: 'Too many tasks' });
  expect(requests).toHaveLength(1);
});

test('a mesh that never answers is given up on, also by a long wait and by a stream', async () => {
  const { client } = await serve([(response) => response.destroy()], '200ms');
  await expect(client.get('a', { wait: '3d' })).rejects.toMatchObject({ status: null, code: 'unreachable' });
  await expect(client.watch('a').next()).rejects.toMatchObject({ code: 'unreachable' });
});

test.each<[string, Reply]>([
  ['a web page', (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Hello')],
  ['a redirect', (response) => response.writeHead(301, { location: '/elsewhere' }).end()],
])("%s is not taken for the gateway's answer", async (_what, reply) => {
  const { client, requests } = await serve([reply]);
  await expect(client.submit({ capability: 'echo' })).rejects.toMatchObject({ code: 'bad_response' });
  await expect(client.watch('a').next()).rejects.toMatchObject({ code: 'bad_response' });
  expect(requests).toHaveLength(2);
});

test('a long wait is made of several requests, of which only the first creates', async () => {
  const late: Reply = (response) => {
    jest.advanceTimersByTime(25_000);
    json(200, { task_id: 'a', state: 'running' })(response);
  };
  const { client, requests } = await serve([late]);
  fakeClock();
  await client.submit({ capability: 'echo' }, { wait: '60s' });
  expect(requests.map(({ method, url }) => [method, url])).toEqual([
    ['POST', '/v1/tasks?wait=25000ms'],
    ['GET', '/v1/tasks/a?wait=25000ms'],
    ['GET', '/v1/tasks/a?wait=10000ms'],
  ]);
});

test('a stream that falls silent is resumed from its last cursor', async () => {
  const { client, requests } = await serve([event({ cursor: '1' }), event({ cursor: '2', task: {} })]);
  fakeClock();
  const events = client.watch('a');
  await events.next();
  const second = events.next();
  await jest.advanceTimersByTimeAsync(45_000);
  expect((await second).value).toMatchObject({ cursor: '2' });
  expect((await events.next()).done).toBe(true);
  expect(requests.map(({ url }) => url)).toEqual(['/v1/tasks/a/events', '/v1/tasks/a/events?after=1']);
});

test('a stream that was once open outlasts the time for retries', async () => {
  const last: Reply = (response) => {
    event({ cursor: '1' })(response);
    response.end();
  };
  const { client } = await serve([last, json(503, busy), json(503, busy), event({ cursor: '2' })], '0s');
  const events = client.events('s');
  await events.next();
  expect((await events.next()).value).toMatchObject({ cursor: '2' });
  await events.return?.();
});

test('settings and arguments that cannot work are refused before anything is sent', async () => {
  const { client, requests } = await serve([json(200, {})]);
  expect(() => createClient({ url: 'localhost:7400', token: 'a' })).toThrow('not an http(s) URL');
  expect(() => createClient({ url: 'http://127.0.0.1', token: '' })).toThrow('HANDBRAIN_TOKEN');
  await expect(client.get('a', { wait: '30' })).rejects.toThrow('not a duration');
  await expect(client.get('')).rejects.toMatchObject({ code: 'invalid_request' });
  await expect(client.session('..')).rejects.toMatchObject({ code: 'invalid_request' });
  expect(requests).toEqual([]);
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import { fetchFor } from './fetch.js';

async function read(type: string, body: string): Promise<number> {
  const server = createServer((_, response) => response.writeHead(200, { 'content-type': type }).end(body));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const response = await fetchFor({ url }, 1 << 20)(url);
  return (await response.text().finally(() => server.close().closeAllConnections())).length;
}

test('the limit is of a body, and of each event of a stream', async () => {
  const events = `data: ${'x'.repeat(990)}\r\n\r\n`.repeat(3000);
  expect(await read('text/event-stream', events)).toBe(3_000_000);
  await expect(read('text/plain', events)).rejects.toThrow('a body of more than 1048576 bytes');
  await expect(read('text/event-stream', 'data: x\r\n'.repeat(300_000))).rejects.toThrow('an event of more than');
});

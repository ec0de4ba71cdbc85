import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Stands in for a service that agents call. It answers `GET /<word>` with JSON, for as long as `use` runs. */
export async function withOutsideService<T>(
  answer: (word: string) => unknown,
  use: (url: string) => Promise<T>,
): Promise<T> {
  const server = createServer(({ url = '' }, response) => {
    void Promise.resolve(answer(url.slice(1))).then((value) => response.end(JSON.stringify(value ?? null)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close().closeAllConnections();
  }
}

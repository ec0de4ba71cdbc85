import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import type { Redis } from 'ioredis';
import { firstValueFrom } from 'rxjs';
import type { Mesh } from '#service';
import { OutageFilter } from './outage.filter.js';
import { stateSettings } from './settings.js';
import { Store } from './store.js';

test('a socket that has just broken is an outage, though the client still says that it is ready', async () => {
  const server = createServer((socket) => socket.resume().on('error', () => undefined)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const mesh = { log: { warn: () => undefined, error: () => undefined } } as unknown as Mesh;
  const store = new Store(
    mesh,
    stateSettings.parse({
      HANDBRAIN_NATS_URL: 'unused',
      HANDBRAIN_REDIS_URL: `redis://127.0.0.1:${(server.address() as AddressInfo).port}`,
    }),
  );
  const codeOf = () =>
    firstValueFrom(new OutageFilter(store, mesh).catch(new Error('It failed'))).catch((packet: unknown) => packet);
  try {
    await once(store.redis, 'connect');
    store.redis.status = 'ready';
    expect(await codeOf()).toMatchObject({ code: 'internal' });
    (store.redis as Redis).stream.destroy();
    expect(await codeOf()).toMatchObject({ code: 'unavailable' });
  } finally {
    store.onApplicationShutdown();
    server.close();
  }
});

import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { openChannels } from 'handbrain/channels';
import { WorkConsumer, WorkQueues } from '#channels';
import { range } from '#contracts';
import { findServers, startNats } from '#servers';
import { onEachBroker, until } from './broker.js';

onEachBroker((broker) => {
  test('a consumer that never runs out of work gets back the slots of a pull that was lost', async () => {
    const queues = new WorkQueues<number>(broker.nats, { name: 'WORK', prefix: 'work' });
    await queues.ensure(1);
    await Promise.all(range(1, 2000).map((n) => queues.send('jobs', n)));
    const errors: unknown[] = [];
    let [pulls, running, most] = [0, 0, 0];
    const consumer = new WorkConsumer<number>(broker.nats, {
      // Of its first pull, only one message's worth arrives.
      relay: ({ pull, ...orders }) =>
        queues.obey('jobs', { ...orders, pull: pull && ++pulls === 1 ? { ...pull, batch: 1 } : pull }, 30_000),
      slots: 4,
      window: 100,
      ackWait: 30_000,
      ackDelay: 0,
      handle: async () => {
        most = Math.max(most, ++running);
        await delay(100);
        running -= 1;
      },
      onError: (error) => errors.push(error),
    });
    await until('it uses its slots', () => most >= 4).finally(() => consumer.stop());
    expect([most, errors]).toEqual([4, []]);
  });

  test('acks that may wait go with the next pull, and the last of them when the consumer stops', async () => {
    const queues = new WorkQueues<number>(broker.nats, { name: 'LAZY', prefix: 'lazy' });
    await queues.ensure(1);
    const [acks, errors]: [number[], unknown[]] = [[], []];
    let handled = 0;
    const consumer = new WorkConsumer<number>(broker.nats, {
      relay: (orders) => (
        orders.acks.length > 0 && acks.push(orders.acks.length),
        queues.obey('jobs', orders, 600_000)
      ),
      slots: 4,
      window: 100,
      ackWait: 600_000,
      ackDelay: 600_000,
      handle: () => Promise.resolve(void (handled += 1)),
      onError: (error) => errors.push(error),
    });
    for (const n of range(1, 4)) {
      await queues.send('jobs', n);
      await until('it is handled', () => handled === n);
    }
    await consumer.stop();
    expect([acks, errors]).toEqual([[3, 1], []]);
  });

  test('a consumer holds more than its slots while it is ahead, and hands back what comes too late', async () => {
    const queues = new WorkQueues<number>(broker.nats, { name: 'AHEAD', prefix: 'ahead' });
    await queues.ensure(1);
    const [held, acks, errors]: [number[], string[], unknown[]] = [[], [], []];
    const gate = new AbortController();
    let ahead = 3;
    const consumer = new WorkConsumer<number>(broker.nats, {
      relay: (orders) => (acks.push(...orders.acks.map(([, ack]) => ack)), queues.obey('jobs', orders, 600_000)),
      slots: 1,
      ahead: () => ahead,
      window: 100,
      ackWait: 600_000,
      ackDelay: 0,
      handle: async (n) => {
        held.push(n);
        if (!gate.signal.aborted) await once(gate.signal, 'abort');
      },
      onError: (error) => errors.push(error),
    });
    for (const n of [1, 2]) await queues.send('jobs', n);
    await until('it holds two', () => held.length === 2);
    ahead = 0;
    await queues.send('jobs', 3);
    await until('it hands the third back', () => acks.includes('back'));
    expect(held).toEqual([1, 2]);
    gate.abort();
    await until('it takes the third', () => held.includes(3)).finally(() => consumer.stop());
    expect([held, errors]).toEqual([[1, 2, 3], []]);
  });

  test('one server that names a cluster, as a leaf node does, keeps a stream once', async () => {
    const server = await startNats({
      program: (await findServers()).nats,
      dir: join(broker.dir, 'leaf'),
      access: (admin) => `authorization ${JSON.stringify(admin)}\ncluster { name: alone }\n`,
    });
    try {
      await expect(openChannels({ servers: server.url, name: 'thrice', replicas: 3 })).rejects.toThrow('non-clustered');
      const channels = await openChannels({ servers: server.url, name: 'once' });
      await expect(channels.send('key', 1).finally(() => channels.close())).resolves.toBeUndefined();
    } finally {
      await server.stop();
    }
  });
});

import { getEventListeners } from 'node:events';
import { expect, jest, test } from '@jest/globals';
import { NatsConnectionImpl } from '@nats-io/transport-node';
import type { Reading } from 'handbrain/channels';
import { count, onEachBroker, refusal, Seen, sendAll, take, until } from './broker.js';

const dataOf = (readings: Reading<number>[]) => readings.map((it) => (it.type === 'gap' ? it.reason : it.data));

onEachBroker((broker) => {
  test('a reader replays its key and then follows it, with no consumer', async () => {
    const channels = await broker.open({ partitions: 1 });
    await Promise.all([sendAll(channels, 'k', count(100)), sendAll(channels, 'other', count(100, 1000))]);
    const [early, empty] = [take(channels.read('k'), 300), take(channels.read('new'), 1)];
    for (const n of count(200, 100)) await channels.send('k', n);
    expect((await broker.stream(channels)).consumer_count).toBe(0);
    await channels.send('new', 7);
    expect([dataOf(await early), dataOf(await empty)]).toEqual([count(300), [7]]);
    expect(channels.errors).toEqual([]);
  });

  test('a cursor resumes just after its message, on any connection', async () => {
    const channels = await broker.open();
    await sendAll(channels, 'k', count(50));
    const readings = await take(channels.read('k'), 50);
    const other = await broker.open({}, channels.name);
    expect(await take(other.read('k', { after: readings[9]?.cursor }), 40)).toEqual(readings.slice(10));
    const next = take(other.read('k', { after: readings[49]?.cursor }), 1);
    await channels.send('k', 50);
    expect(dataOf(await next)).toEqual([50]);
  });

  test('a cursor of another key, class or stream, or no cursor at all, is a foreign gap', async () => {
    const [channels, other] = [await broker.open(), await broker.open()];
    const cursorIn = async (from: typeof channels, key: string) => {
      await from.send(key, -1);
      return (await take(from.read(key), 1))[0]?.cursor;
    };
    const old = await cursorIn(channels, 'k');
    await broker.manager.streams.delete(`CHANNELS_${channels.name}`);
    await sendAll(channels, 'k', count(2));
    for (const after of [old, await cursorIn(channels, 'another'), await cursorIn(other, 'k'), 'nonsense', '']) {
      expect(dataOf(await take(channels.read('k', { after }), 3))).toEqual(['foreign', 0, 1]);
    }
    expect(() => channels.read('k', { after: 7 as never })).toThrow(/^after must be a cursor/);
  });

  test('a cursor whose message was reclaimed is an expired gap', async () => {
    const channels = await broker.open({ retention: '100ms', partitions: 1 });
    await sendAll(channels, 'k', count(3));
    const [first] = await take(channels.read('k'), 1);
    const consumer = await channels.consume({ group: 'g' }, () => undefined);
    await until('all are reclaimed', async () => (await broker.stream(channels)).messages === 0);
    await consumer.stop();
    await channels.send('k', 3);
    expect(dataOf(await take(channels.read('k', { after: first?.cursor }), 2))).toEqual(['expired', 3]);
  });

  test('a trimmed key is a gap for a reader that was behind, and none for one that had kept up', async () => {
    const channels = await broker.open({ capacity: 3, partitions: 1 });
    const seen = new Seen();
    await channels.consume({ group: 'g' }, seen.add);
    await sendAll(channels, 'k', count(3));
    const [behind, abreast, followed] = [channels.read('k'), channels.read('k'), [] as Reading<number>[]];
    await behind.next();
    void (async () => {
      for await (const reading of abreast) followed.push(reading);
    })();
    await until('it is read and consumed', async () => {
      return followed.length === 3 && (await channels.group('g').inspect()).backlogs.length === 0;
    });
    await channels.send('k', 3);
    expect(dataOf(await take(behind, 2))).toEqual(['expired', 3]);
    await until('the other has it too', () => followed.length >= 4);
    expect(dataOf(followed)).toEqual(count(4));
    expect(dataOf(await take(channels.read('k'), 1))).toEqual([3]);
  });

  test('abort, return, break and close each end a reader, and release its subscription', async () => {
    const channels = await broker.open();
    await channels.send('k', 0);
    const subscribe = jest.spyOn(NatsConnectionImpl.prototype, 'subscribe');
    const open = () => subscribe.mock.results.filter((it) => it.type === 'return' && !it.value.isClosed()).length;
    const [aborted, unused] = [new AbortController(), new AbortController()];
    const readers = [aborted, unused, unused].map(({ signal }) => channels.read('k', { signal }));
    for (const reader of readers) await reader.next();
    const waiting = readers.map((reader) => reader.next());
    expect(open()).toBe(3);

    await take(channels.read('k', { signal: unused.signal }), 1);
    expect(open()).toBe(3);
    aborted.abort();
    expect([await waiting[0], open()]).toMatchObject([{ done: true }, 2]);
    await readers[1]?.return?.();
    expect([await waiting[1], open()]).toMatchObject([{ done: true }, 1]);
    expect([await take(channels.read('k', { signal: aborted.signal }), 1), open()]).toEqual([[], 1]);
    await channels.close();
    expect(await waiting[2]).toMatchObject({ done: true });
    expect(getEventListeners(unused.signal, 'abort')).toEqual([]);
    expect(() => channels.read('k')).toThrow(refusal('closed', /closed/));
    subscribe.mockRestore();
  });
});

import { readdir } from 'node:fs/promises';
import { expect, test } from '@jest/globals';
import { openChannels } from 'handbrain/channels';
import { count, gate, onEachBroker, refusal, Seen, sendAll, take, until } from './broker.js';

onEachBroker((broker) => {
  test('odd keys stay distinct, and they and odd data round-trip', async () => {
    const channels = await broker.open<unknown>();
    const keys = [
      'a',
      'a.b',
      'a b',
      'a.*',
      '*',
      '>',
      'a.>',
      'A',
      ' a',
      '\r\n',
      '会话',
      '🧠',
      'é',
      'e\u0301',
      '\ufeffa',
    ];
    keys.push('x'.repeat(1024));
    const data = [null, 0, false, 'text', { nested: ['会话'] }];
    const seen = new Seen<unknown>();
    await channels.consume({ group: 'g' }, seen.add);
    await Promise.all(keys.flatMap((key) => [key, ...data].map((item) => channels.send(key, item))));
    await until('all are handled', () => seen.total === keys.length * 6);
    for (const key of keys) {
      expect(seen.of(key)).toEqual([key, ...data]);
      expect((await take(channels.read(key), 6)).map((reading) => reading.data)).toEqual([key, ...data]);
    }
    expect(channels.errors).toEqual([]);
  });

  test('a trace context goes with its message, also through the dead letters, and a bad one is left out', async () => {
    const channels = await broker.open();
    const trace = { traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`, tracestate: 'shop=7' };
    const traces: unknown[] = [];
    await channels.consume({ group: 'g', max_attempts: 1 }, (message) => {
      if (traces.push(message.trace) === 1) throw new Error('Not yet');
    });
    await channels.send('key', 1, { trace });
    await channels.send('key', 2, { trace: { traceparent: 'two\r\nlines' } });
    await until('both are handled', () => traces.length === 2);
    const group = channels.group('g');
    for (const { id } of await group.deadLetters()) await group.replay(id);
    await until('the first is back', () => traces.length === 3);
    expect(traces).toEqual([trace, undefined, trace]);
  });

  test('bad keys and messages are refused by name', async () => {
    const channels = await broker.open<unknown>();
    const keys = { empty: '', 'too large': '会'.repeat(342), 'ill-formed': 'a\ud800', 'must be a string': 7 };
    for (const [fault, key] of Object.entries(keys)) {
      await expect(channels.send(key as string, 1)).rejects.toEqual(refusal('invalid_key', new RegExp(fault)));
      expect(() => channels.read(key as string)).toThrow(fault);
    }
    const loop: unknown[] = [];
    loop.push(loop);
    const messages = {
      empty: [undefined, ''],
      'not JSON': [1n, loop, NaN, () => 1, new Map(), Buffer.from('x')],
      'too large': ['x'.repeat(2 ** 20)],
    };
    for (const [fault, examples] of Object.entries(messages)) {
      for (const data of examples) {
        await expect(channels.send('k', data)).rejects.toEqual(refusal('invalid_message', new RegExp(fault)));
      }
    }
    expect((await broker.stream(channels)).messages).toBe(0);
  });

  test('bad options are refused by name, and so is use after close', async () => {
    const channels = await broker.open();
    const consume = (options: object) => channels.consume({ group: 'g', ...options }, () => undefined);
    const calls: [() => Promise<unknown>, RegExp][] = [
      [() => broker.open({}, 'a.b'), /^name must/],
      [() => broker.open({ partitions: 0 }), /^partitions must/],
      [() => broker.open({ retention: '5' }), /^retention must be a duration/],
      [() => broker.open({ capcity: 1 } as object), /no option "capcity"/],
      [() => openChannels({ servers: 'nowhere', name: 'a' }), /^servers: must/],
      [() => consume({ group: '' }), /^group must/],
      [() => consume({ concurrency: 1.5 }), /^concurrency must/],
      [() => consume({ lease: '1ms' }), /^lease must be at least 200ms/],
      [() => channels.send('k', 1, { id: '' }), /^id must/],
      [() => channels.group('g').suspend('k', 'soon'), /must be a duration/],
    ];
    for (const [call, message] of calls) await expect(call()).rejects.toEqual(refusal('invalid_option', message));
    const servers = `nats://handbrain:wrong@127.0.0.1:${broker.server.port}`;
    await expect(openChannels({ servers, name: 'a' })).rejects.toEqual(refusal('unavailable', /Authorization/));

    const pending = sendAll(channels, 'k', count(3000));
    await channels.close();
    await pending;
    await expect(channels.send('k', 1)).rejects.toEqual(refusal('closed', /closed/));
    await expect(consume({})).rejects.toEqual(refusal('closed', /closed/));
  });

  test('a class keeps its settings, states them in its contract, and refuses a harmful change', async () => {
    const { name } = await broker.open({ partitions: 3, capacity: 10, retention: '2h' });
    await broker.open({ capacity: 20 }, name);
    expect((await broker.open({}, name)).contract).toEqual({
      identifiers: expect.stringContaining('3 partitions'),
      order: expect.stringContaining('Per key'),
      delivery: expect.stringMatching(/At least once.*key and id for 2m/),
      resume: expect.stringContaining('gap'),
      lifecycle: expect.stringContaining('older than 2h'),
      backpressure: expect.stringContaining('holds 20 unconsumed'),
    });
    for (const change of [{ partitions: 4 }, { delivery: 'at_most_once' as const }, { capacity: 5 }]) {
      const named = new RegExp(`^${Object.keys(change).join()} is`);
      await expect(broker.open(change, name)).rejects.toEqual(refusal('incompatible_class', named));
    }
    await broker.manager.streams.update(`CHANNELS_${name}`, { metadata: { format: '2' } });
    await expect(broker.open({}, name)).rejects.toEqual(refusal('incompatible_class', /format 2/));
  });

  test('an id deduplicates within its key', async () => {
    const channels = await broker.open();
    const ids = ['1', ' 1', '1\r\n', '会', '\ud800', '\ud801'];
    for (const key of ['a', 'a', 'b']) for (const id of ids) await channels.send(key, 1, { id });
    expect((await broker.stream(channels)).messages).toBe(2 * ids.length);
  });

  test('a full key refuses its own sender, drops nothing, and takes the same id once it has room', async () => {
    const channels = await broker.open({ capacity: 3, partitions: 1 });
    const [quick, slow, held] = [new Seen(), new Seen(), gate()];
    await channels.consume({ group: 'quick' }, quick.add);
    await channels.consume({ group: 'slow' }, (message) => held.passed.then(() => slow.add(message)));
    await sendAll(channels, 'full', count(3));
    await until('one group has consumed it', () => quick.total === 3);
    await expect(channels.send('full', 3, { id: 'again' })).rejects.toEqual(refusal('channel_full', /full/));
    await channels.send('other', 0);

    held.open();
    await until('both have', async () => (await channels.group('slow').inspect()).backlogs.length === 0);
    await channels.send('full', 3, { id: 'again' });
    await until('it arrives', () => quick.total + slow.total === 10);
    expect([quick.of('full'), slow.of('full')]).toEqual([count(4), count(4)]);
  });

  test('pipelined sends at the brim are stored in order or refused', async () => {
    const channels = await broker.open({ capacity: 20 });
    const rival = await broker.open({}, channels.name);
    const seen = new Seen();
    await channels.consume({ group: 'g' }, seen.add);
    // Each sender's trims make room in the middle of the other's pipeline.
    const flood = async (sender: typeof channels, from: number) => {
      const stored: number[] = [];
      let next = from;
      const pipe = async () => {
        while (stored.length < 60) {
          const n = next++;
          await sender.send('k', n).then(
            () => stored.push(n),
            (error: unknown) => expect(error).toEqual(refusal('channel_full', /full/)),
          );
        }
      };
      await Promise.all(count(16).map(pipe));
      return stored.sort((a, b) => a - b);
    };
    const [ours, theirs] = await Promise.all([flood(channels, 0), flood(rival, 1e6)]);
    await until('all that was stored is handled', () => seen.total >= ours.length + theirs.length);
    expect(seen.of('k').filter((n) => n < 1e6)).toEqual(ours);
    expect(seen.of('k').filter((n) => n >= 1e6)).toEqual(theirs);
  });

  test('at most once: nothing is on disk, a throw is not retried, and old messages go', async () => {
    const channels = await broker.open({ delivery: 'at_most_once' }, 'fleeting');
    const seen = new Seen();
    await channels.consume({ group: 'g' }, (message) => {
      seen.add(message);
      if (message.data === 0) throw new Error('No luck');
    });
    await sendAll(channels, 'k', count(3));
    await until('all are handled', () => seen.total === 3);
    expect(seen.of('k')).toEqual([0, 1, 2]);
    expect(channels.errors).toEqual([expect.objectContaining({ message: expect.stringMatching(/dropped.*No luck/) })]);
    expect(channels.contract.delivery).toContain('At most once');
    await broker.open({}, 'lasting');
    const files = (await readdir(broker.dir, { recursive: true })).join();
    expect([files.includes('lasting'), files.includes('fleeting')]).toEqual([true, false]);
    const retrying = channels.consume({ group: 'g', max_attempts: 2 }, seen.add);
    await expect(retrying).rejects.toEqual(refusal('invalid_option', /never retries/));

    await broker.open({ retention: '100ms' }, 'fleeting');
    await until('they have aged out', async () => (await broker.stream(channels)).messages === 0);
  });
});

import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import type { Channels } from 'handbrain/channels';
import { count, gate, onEachBroker, refusal, Seen, sendAll, until } from './broker.js';

const sendToEach = (channels: Channels<number>, keys: number[], n = 0) =>
  Promise.all(keys.map((key) => channels.send(`key ${key}`, n)));

onEachBroker((broker) => {
  test('keys run in parallel up to the concurrency, each in order, and every group gets all', async () => {
    const channels = await broker.open();
    const [seen, other, running, held] = [new Seen(), new Seen(), new Set<string>(), gate()];
    let [most, overlaps] = [0, 0];
    await channels.consume({ group: 'a', concurrency: 5 }, async (message) => {
      if (running.has(message.key)) overlaps += 1;
      most = Math.max(most, running.add(message.key).size);
      await held.passed.then(() => nextTurn());
      seen.add(message);
      running.delete(message.key);
    });
    await channels.consume({ group: 'b' }, other.add);
    await Promise.all(count(50).map((n) => sendToEach(channels, count(40), n)));
    await until('the other group is done', () => other.total === 2000);
    held.open();
    await until('both are', () => seen.total === 2000);
    expect({ most, overlaps }).toEqual({ most: 5, overlaps: 0 });
    for (const key of count(40))
      expect([seen.of(`key ${key}`), other.of(`key ${key}`)]).toEqual([count(50), count(50)]);
    expect(await channels.groups()).toEqual(['a', 'b']);
  });

  test('streams, consumers and state do not grow with the keys', async () => {
    const channels = await broker.open();
    const seen = new Seen();
    await channels.consume({ group: 'g' }, seen.add);
    const objectsWith = async (keys: number[]) => {
      const total = seen.total + keys.length;
      await sendToEach(channels, keys);
      await until('all are handled', () => seen.total === total);
      const { streams, consumers } = await broker.manager.getAccountInfo();
      const { state } = await broker.manager.streams.info(`STATE_CHANNELS_${channels.name}`);
      return { streams, consumers, subjects: state.num_subjects };
    };
    const few = await objectsWith(count(10));
    expect(few).toMatchObject({ consumers: 8, subjects: 8 });
    expect(await objectsWith(count(5000, 10))).toEqual(few);
    await channels.close();
    expect((await broker.stream(channels)).consumer_count).toBe(0);
  });

  test('ready keys are served in turn', async () => {
    const channels = await broker.open({ partitions: 1 });
    for (const key of ['a', 'b', 'c']) await sendAll(channels, key, count(30));
    const [order, held] = [[] as string[], gate()];
    await channels.consume({ group: 'g', concurrency: 1 }, ({ key }) => held.passed.then(() => order.push(key)));
    await until('all are pulled', async () => {
      const [consumer] = await broker.manager.consumers.list(`CHANNELS_${channels.name}`).next();
      return consumer?.num_pending === 0 && (await channels.groups());
    });
    held.open();
    await until('all are handled', () => order.length === 90);
    expect(order.join('')).toBe('abc'.repeat(30));
  });

  test('with no free slot it stops pulling', async () => {
    const channels = await broker.open({ partitions: 1 });
    const [seen, held] = [new Seen(), gate()];
    await channels.consume({ group: 'g', concurrency: 1 }, (message) => held.passed.then(() => seen.add(message)));
    await sendToEach(channels, count(2000));
    const pulled = async () =>
      (await broker.manager.consumers.list(`CHANNELS_${channels.name}`).next())[0]?.delivered.stream_seq ?? 0;
    await until('the window is full', async () => (await pulled()) >= 256);
    expect((await channels.group('g').inspect()).partitions).toMatchObject([{ messages: 2000 }]);
    expect(await pulled()).toBeLessThan(260);
    held.open();
    await until('all are handled', () => seen.total === 2000);
  });

  test('a slow key parks by itself, others pass, and it catches up in order while more is sent', async () => {
    const channels = await broker.open({ partitions: 1 });
    const [seen, held] = [new Seen(), gate()];
    await channels.consume({ group: 'g' }, async (message) => {
      if (message.key === 'slow') await held.passed;
      seen.add(message);
    });
    await sendAll(channels, 'slow', count(1000));
    await sendToEach(channels, count(100));
    await until('the others have passed', () => seen.total === 100);
    held.open();
    for (const n of count(500, 1000)) await channels.send('slow', n);
    await until('it has caught up', () => seen.total >= 1600);
    expect(seen.of('slow')).toEqual(count(1500));
  });

  test('large messages pass, a few at a time', async () => {
    const channels = await broker.open<string>({ partitions: 1 });
    const text = 'x'.repeat(2 ** 20 - 8192 - 2);
    await Promise.all(count(12).map((key) => channels.send(String(key), text)));
    await channels.consume({ group: 'g', max_attempts: 1 }, () => Promise.reject(new Error('\0'.repeat(5000))));
    await until('all are dead letters', () => channels.errors.length === 12);
    const [letter] = await channels.group('g').deadLetters({ limit: 1 });
    expect(letter?.data.length).toBe(text.length);
  });

  test('a handler suspends its key for a time, and the message comes again first', async () => {
    const channels = await broker.open({ partitions: 1 });
    const calls: [number, number][] = [];
    await sendAll(channels, 'k', count(3));
    await channels.consume({ group: 'g', max_attempts: 1 }, ({ data, attempt, suspend }) => {
      if (calls.push([data, attempt]) <= 2) suspend('20ms');
    });
    await until('all are handled', () => calls.length === 5);
    expect(calls).toEqual([0, 0, 0, 1, 2].map((n) => [n, 1]));
  });

  test('a suspension lasts through a hand-over, until an operator ends it', async () => {
    const channels = await broker.open({ partitions: 1 });
    const [seen, group] = [new Seen(), channels.group('g')];
    const first = await channels.consume({ group: 'g' }, (message) =>
      message.key === 'held' ? message.suspend() : seen.add(message),
    );
    await sendAll(channels, 'held', count(600));
    await channels.send('free', 0);
    await until('the other key has passed', () => seen.total === 1);
    await first.stop();
    await channels.consume({ group: 'g' }, seen.add);
    await channels.send('free', 1);
    await until('it has again', () => seen.total === 2);
    const { backlogs } = await group.inspect();
    expect(backlogs[0]).toMatchObject({ key: 'held', messages: 600, suspended: true, suspended_until: null });
    expect(backlogs[0]?.age_ms).toBeGreaterThan(0);

    await group.resume('held');
    await until('it has caught up', () => seen.total === 602);
    expect([seen.of('held'), seen.of('free')]).toEqual([count(600), [0, 1]]);
  });

  test("an operator's orders hold whether or not a consumer runs", async () => {
    const channels = await broker.open({ partitions: 1 });
    const [seen, group] = [new Seen(), channels.group('g')];
    await sendAll(channels, 'early', count(3));
    await sendAll(channels, 'deep', count(5));
    await group.suspend('early', '30d');
    expect(await group.inspect()).toMatchObject({
      partitions: [{ partition: 0, owner: null, messages: 8 }],
      backlogs: [
        { key: 'deep', messages: 5, suspended: false },
        { key: 'early', messages: 3, suspended: true, suspended_until: expect.stringMatching(/^2\d+-/) },
      ],
    });
    expect(await group.inspect({ limit: 1 })).toMatchObject({
      backlogs: [{ key: 'deep' }],
      oldest: [{ key: 'early' }],
    });
    await channels.consume({ group: 'g' }, seen.add);
    await group.suspend('late');
    await channels.send('late', 0);
    await channels.send('deep', 5);
    await until('the free key is handled', () => seen.of('deep').length === 6);
    expect(seen.total).toBe(6);
    await Promise.all([group.resume('early'), group.suspend('late', '10ms')]);
    await until('the others are', () => seen.total === 10);
  });

  test('thousands of suspended keys are handed over whole', async () => {
    const channels = await broker.open({ partitions: 1 });
    const [calls, seen] = [new Seen(), new Seen()];
    const first = await channels.consume({ group: 'g' }, (message) => {
      calls.add(message);
      message.suspend();
    });
    await sendToEach(channels, count(4000));
    await until('all are suspended', () => calls.total === 4000);
    await first.stop();
    await channels.consume({ group: 'g' }, seen.add);
    await channels.group('g').resume('key 3999');
    await until('one is handled', () => seen.of('key 3999').length === 1);
    await channels.close();
    const { partitions } = await (await broker.open({}, channels.name)).group('g').inspect();
    expect([seen.total, partitions[0]?.messages]).toEqual([1, 3999]);
  });

  test('a failing message becomes a dead letter, its key moves on, and a replay is for that group alone', async () => {
    const channels = await broker.open();
    const [seen, other, attempts, group] = [new Seen(), new Seen(), [] as number[], channels.group('g')];
    let broken = true;
    await channels.consume({ group: 'other' }, other.add);
    await channels.consume({ group: 'g', max_attempts: 3, backoff: '1ms' }, (message) => {
      if (!broken || message.data === 2) {
        seen.add(message);
        return;
      }
      attempts.push(message.attempt);
      throw new Error(`Cannot do ${message.data}`);
    });
    await sendAll(channels, '会.话', count(3));
    await until('the key has moved on', () => seen.total === 1);
    expect(attempts).toEqual([1, 2, 3, 1, 2, 3]);
    const letters = await group.deadLetters();
    expect(letters).toMatchObject(
      [0, 1].map((data) => ({ key: '会.话', data, attempts: 3, error: `Cannot do ${data}` })),
    );
    const [first = '', second = ''] = letters.map(({ id }) => id);
    expect(await group.deadLetters({ after: first })).toEqual(letters.slice(1));
    await expect(channels.group('other').discard(first)).rejects.toEqual(refusal('not_found', /no dead letter/));

    broken = false;
    await group.replay(first);
    await group.discard(second);
    await channels.send('会.话', 3);
    await until('all are handled', () => seen.total === 3 && other.total >= 4);
    expect([seen.of('会.话'), other.of('会.话')]).toEqual([[2, 0, 3], count(4)]);
    const read: unknown[] = [];
    for await (const { data } of channels.read('会.话')) if (read.push(data) === 4) break;
    expect(read).toEqual(count(4));
    expect(await group.deadLetters()).toEqual([]);
    await expect(group.replay(first)).rejects.toEqual(refusal('not_found', /no dead letter/));
  });

  test('more failing keys than the window holds keep no other key waiting', async () => {
    const channels = await broker.open({ partitions: 1 });
    const seen = new Seen();
    await Promise.all(count(600).map((n) => channels.send(`failing ${n}`, n)));
    await channels.send('healthy', 0);
    await channels.consume({ group: 'g', backoff: '1h' }, (message) => {
      if (message.key !== 'healthy') throw new Error('Not now');
      seen.add(message);
    });
    await until('the healthy key is served', () => seen.total === 1);
    expect(await channels.group('g').deadLetters()).toEqual([]);
  });

  test('members share the partitions evenly as they come and go, and repeat nothing', async () => {
    const channels = await broker.open();
    const [seen, sending] = [new Seen(), new AbortController()];
    const join = async () =>
      (await broker.open({}, channels.name)).consume({ group: 'g', lease: '1m' }, (message) =>
        nextTurn().then(() => seen.add(message)),
      );
    const shares = (...expected: number[]) =>
      until(`the shares are ${expected.join()}`, async () => {
        const owners = (await channels.group('g').inspect()).partitions.map(({ owner }) => owner);
        const sizes = [...new Set(owners)].map((owner) => owners.filter((other) => other === owner).length);
        return !owners.includes(null) && sizes.sort().join() === expected.join();
      });
    let rounds = 0;
    const sent = (async () => {
      while (!sending.signal.aborted) {
        await sendToEach(channels, count(24), rounds++);
        // Or on a slow machine the backlog would grow without end.
        await until('they keep up', () => seen.total >= (rounds - 50) * 24);
      }
    })();

    const first = await join();
    await shares(8);
    const second = await join();
    await shares(4, 4);
    await join();
    await shares(2, 3, 3);
    await first.stop();
    await shares(4, 4);
    await second.stop();
    await shares(8);
    sending.abort();
    await sent;
    await until('all are handled', () => seen.total >= rounds * 24);
    for (const key of count(24)) expect(seen.of(`key ${key}`)).toEqual(count(rounds));
  });

  test('closing waits for running handlers, which may still send', async () => {
    const channels = await broker.open();
    const [started, held, seen] = [gate(), gate(), new Seen()];
    await channels.consume({ group: 'g' }, async () => {
      started.open();
      await held.passed;
      await channels.send('k', 2);
    });
    await sendAll(channels, 'k', count(2));
    await started.passed;
    const closed = channels.close();
    held.open();
    await closed;
    await (await broker.open({}, channels.name)).consume({ group: 'g' }, seen.add);
    await until('the rest is handled', () => seen.total === 2);
    expect(seen.of('k')).toEqual([1, 2]);
  });

  test('channels are reclaimed once every group is past them, and never before', async () => {
    const channels = await broker.open({ retention: '100ms', partitions: 2 });
    const [seen, group] = [new Seen(), channels.group('g')];
    const stored = async () => (await broker.stream(channels)).messages;
    await (await channels.consume({ group: 'away' }, seen.add)).stop();
    await group.suspend('held');
    await channels.consume({ group: 'g' }, seen.add);
    await sendToEach(channels, count(20));
    await sendAll(channels, 'held', count(3));
    await sendToEach(channels, count(20), 1);
    await until('the others are handled', () => seen.total === 40);
    const away = new Seen();
    const back = await channels.consume({ group: 'away' }, away.add);
    await until('the other group has all', () => away.total === 43);
    await until('what precedes the held key is gone', async () => (await stored()) < 23);

    await expect(channels.group('away').remove()).rejects.toEqual(refusal('group_in_use', /still has a member/));
    await back.stop();
    await channels.send('held', 3);
    await group.resume('held');
    await until('only what the absent group needs is left', async () => (await stored()) === 1);
    expect(seen.of('held')).toEqual(count(4));
    await channels.group('away').remove();
    await until('all is gone', async () => (await stored()) === 0);
    expect(channels.errors).toEqual([]);
  });
});

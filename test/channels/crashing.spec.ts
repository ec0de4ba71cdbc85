import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import type { Reading } from 'handbrain/channels';
import { CHECKOUT } from '../support/up.js';
import { count, onEachBroker, refusal, Seen, sendAll, until, type Broker, type Named } from './broker.js';
import type { Handled } from './consumer.js';

const running = new Set<ChildProcess>();

async function kill(child: ChildProcess): Promise<void> {
  running.delete(child);
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

afterEach(() => Promise.all([...running].map(kill)));

/** The processes of one group, and all that they have handled, in the order in which they did. */
class Fleet {
  private readonly file: string;

  constructor(
    private readonly broker: Broker,
    private readonly channels: Named<number>,
  ) {
    this.file = join(broker.dir, `${channels.name}.log`);
    writeFileSync(this.file, '');
  }

  get handled(): Handled[] {
    const lines = readFileSync(this.file, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line) as Handled);
  }

  start(): ChildProcess {
    const args = [this.broker.server.url, this.channels.name, this.file];
    const child = fork(join(CHECKOUT, 'dist/test/channels/consumer.js'), args, { execArgv: [] });
    running.add(child);
    return child;
  }

  async untilOwners(...children: ChildProcess[]): Promise<void> {
    const pids = new Set(children.map(({ pid }) => pid));
    await until('just these own the partitions', async () => {
      const { partitions } = await this.channels.group('g').inspect({ limit: 1 });
      const owners = new Set(partitions.map(({ owner }) => Number(owner?.split(':').at(-2))));
      return owners.size === pids.size && [...owners].every((pid) => pids.has(pid));
    });
  }

  async untilDrained(): Promise<void> {
    await until('nothing waits', async () => (await this.channels.group('g').inspect()).backlogs.length === 0);
  }

  /** Waits until a process handles one more message of each key. */
  async untilHandles(child: ChildProcess, keys: string[]): Promise<void> {
    const from = this.handled.length;
    await until('it handles them', () => {
      const since = this.handled.slice(from).filter(({ pid }) => pid === child.pid);
      return keys.every((key) => since.some((handled) => handled.key === key));
    });
  }
}

/** Sends each key the next numbers. */
function counter(channels: Named<number>) {
  const sent = new Map<string, number>();
  const send = (keys: string[], length: number) =>
    Promise.all(
      keys.map((key) => {
        const from = sent.get(key) ?? 0;
        sent.set(key, from + length);
        return sendAll(channels, key, count(length, from));
      }),
    );
  return { sent, send };
}

/**
 * The promise of at-least-once delivery, for a key that was sent 0, 1, 2 and so on:
 * - Within an epoch, each message is the one after the last.
 * - A new epoch may go back, but never skips a message that no epoch has handled.
 * - Once a newer epoch has begun, an older one handles at most the one message that it had started.
 * So a store that refuses older epochs, and ignores what it already has, sees each message once and in order.
 */
function fencedStore(handled: Omit<Handled, 'pid'>[]) {
  const [stored, faults] = [new Seen(), [] as string[]];
  const [newest, last, late] = [new Map<string, number>(), new Map<string, number>(), new Set<string>()];
  let repeats = 0;
  for (const message of handled) {
    const { key, epoch, data } = message;
    const tenure = `${key} in epoch ${epoch}`;
    const previous = last.get(tenure) ?? data - 1;
    if (data !== previous + 1) faults.push(`${tenure}: ${data} after ${previous}`);
    last.set(tenure, data);
    if (epoch < (newest.get(key) ?? 0)) {
      if (late.has(tenure)) faults.push(`${tenure}: went on with ${data} after it was replaced`);
      late.add(tenure);
      continue;
    }
    newest.set(key, epoch);
    const next = stored.of(key).length;
    if (data > next) faults.push(`${tenure}: skipped from ${next} to ${data}`);
    else if (data === next) stored.add(message);
    else repeats += 1;
  }
  return { stored, faults: faults.slice(0, 10), repeats };
}

const named = (kind: string, length: number): string[] => count(length).map((n) => `${kind} ${n}`);

onEachBroker((broker) => {
  test('consumers that are killed or frozen lose nothing and reorder nothing', async () => {
    const channels = await broker.open({ partitions: 2 });
    const [fleet, { sent, send }] = [new Fleet(broker, channels), counter(channels)];
    const slow = named('slow', 6);
    const burst = () =>
      Promise.all([send([...slow, ...named('napping', 4), ...named('quick', 4), 'held'], 60), send(['hot'], 400)]);
    await channels.group('g').suspend('held');

    let [victim, survivor] = [fleet.start(), fleet.start()];
    for (const [round, signal] of (['SIGKILL', 'SIGSTOP', 'SIGKILL', 'SIGSTOP', 'SIGKILL'] as const).entries()) {
      await fleet.untilOwners(victim, survivor);
      if (round === 3) {
        expect(fleet.handled.filter(({ key }) => key === 'held')).toEqual([]);
        await channels.group('g').resume('held');
      }
      await burst();
      victim.kill(signal);
      await fleet.untilOwners(survivor);
      await Promise.all([fleet.untilHandles(survivor, slow), send(slow, 1)]);
      if (signal === 'SIGSTOP') victim.kill('SIGCONT');
      else victim = fleet.start();
      [victim, survivor] = [survivor, victim];
    }
    await fleet.untilDrained();

    const { stored, faults, repeats } = fencedStore(fleet.handled);
    expect(faults).toEqual([]);
    expect(new Map([...sent.keys()].map((key) => [key, stored.of(key).length]))).toEqual(sent);
    // Otherwise no signal found a consumer at work.
    expect(repeats).toBeGreaterThan(0);
  });

  test('at most once: a consumer that is killed or frozen leaves nothing to be repeated', async () => {
    const channels = await broker.open({ delivery: 'at_most_once', partitions: 1, retention: '1h' });
    const [fleet, { sent, send }] = [new Fleet(broker, channels), counter(channels)];
    const keys = named('slow', 4);
    let owner = fleet.start();
    await fleet.untilOwners(owner);
    for (const signal of ['SIGKILL', 'SIGSTOP'] as const) {
      await Promise.all([fleet.untilHandles(owner, keys), send(keys, 1000)]);
      const victim = owner;
      victim.kill(signal);
      await fleet.untilOwners((owner = fleet.start()));
      await Promise.all([fleet.untilHandles(owner, keys), send(keys, 1)]);
      victim.kill('SIGCONT');
    }
    await send(keys, 20);
    await fleet.untilDrained();
    for (const key of keys) {
      const numbers = fleet.handled.filter((handled) => handled.key === key).map(({ data }) => data);
      expect(numbers).toHaveLength(new Set(numbers).size);
      expect(numbers).toContain((sent.get(key) ?? 0) - 1);
    }
  });

  test('a sender, a consumer and a reader carry on when the broker is killed and restarted', async () => {
    const channels = await broker.open({ partitions: 2 });
    const [keys, sending] = [named('key', 8), new AbortController()];
    const [handled, read] = [[] as Omit<Handled, 'pid'>[], [] as unknown[]];
    await channels.group('g').suspend('key 1');
    await channels.consume({ group: 'g' }, (message) => handled.push(message));
    void (async () => {
      for await (const { data } of channels.read('key 0')) read.push(data);
    })();
    const insist = (key: string, n: number): Promise<void> =>
      channels.send(key, n, { id: String(n) }).catch((error: unknown) => {
        expect(error).toEqual(refusal('unavailable', /./));
        return insist(key, n);
      });
    const senders = keys.map(async (key) => {
      let n = 0;
      while (!sending.signal.aborted) await insist(key, n++);
      return n;
    });
    const progress = (from = handled.length, readFrom = read.length) =>
      until('all are at work', () => handled.length > from + 200 && read.length > readFrom + 20);

    await progress();
    for (let restart = 0; restart < 2; restart++) {
      await broker.kill();
      await broker.start();
      await progress();
    }
    expect(handled.filter(({ key }) => key === 'key 1')).toEqual([]);
    await channels.group('g').resume('key 1');
    sending.abort();
    const sent = await Promise.all(senders);
    await until('nothing waits', async () => (await channels.group('g').inspect()).backlogs.length === 0);
    await until('the reader is at the end', () => read.length >= (sent[0] ?? 0));

    const { stored, faults } = fencedStore(handled);
    expect(faults).toEqual([]);
    expect(keys.map((key) => stored.of(key).length)).toEqual(sent);
    expect(read).toEqual(count(sent[0] ?? 0));
  });

  test('a class that the broker forgot in a restart is created again, and its reader is told', async () => {
    const channels = await broker.open({ delivery: 'at_most_once', partitions: 2, capacity: 7 });
    const [seen, read] = [new Seen(), [] as Reading<number>[]];
    await channels.consume({ group: 'g' }, seen.add);
    void (async () => {
      for await (const reading of channels.read('k')) read.push(reading);
    })();
    await sendAll(channels, 'k', count(3));
    await until('both have them', () => seen.total === 3 && read.length === 3);
    await broker.kill();
    await broker.start();
    await channels.send('k', 3);
    await until('both have the next', () => seen.total === 4 && read.length === 5);
    expect(seen.of('k')).toEqual(count(4));
    expect(read.slice(3)).toMatchObject([{ type: 'gap', reason: 'foreign' }, { data: 3 }]);
    expect((await broker.open({}, channels.name)).contract).toEqual(channels.contract);
  });
});

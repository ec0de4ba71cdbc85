import { cp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { encodeWrites, FORMAT, MESSAGE_FORMAT, range, subjects, type Problem, type Task } from '#contracts';
import { runsOf } from '../support/api.js';
import { journeysOn, PARTITIONS } from '../support/journeys.js';
import { Mesh, type Backing, type Member } from '../support/mesh.js';
import { is, textsOf } from '../support/stream.js';
import { until } from '../support/up.js';

const mesh = new Mesh({ HANDBRAIN_LEASE: '2s', HANDBRAIN_PARTITIONS: String(PARTITIONS) });
const { setOut, goOn, expectArrival } = journeysOn(mesh);

beforeAll(() => mesh.start('basic'));
afterAll(() => mesh.remove());

describe('kill -9 mid-task', () => {
  const parts: [string, () => Member | Backing][] = [
    ['the runtime', () => mesh.runtime],
    ['state', () => mesh.state],
    ['Redis', () => mesh.redis],
    ['NATS', () => mesh.nats],
  ];

  test.each(parts)('of %s loses no acknowledged task, timer or question, and repeats no step', async (_, part) => {
    const { api } = mesh;
    const journeys = await setOut();
    const readers = await Promise.all(journeys.map(({ task_id }) => api.stream(`/v1/tasks/${task_id}/events`)));
    const asking = await api.reaches(await api.submit({ capability: 'asker' }), 'input_required');
    const sleeping = await api.submit({ capability: 'sleeper', input: '1s' });
    const watcher = await api.stream(`/v1/tasks/${sleeping.task_id}/events`);
    await watcher.through(is(sleeping, 'task.waiting'));
    await watcher.close();

    // The kill falls among commits: some of these are acknowledged before it, and the others are sent again.
    const burst = range(1, 40).map((input) => api.submit({ capability: 'relay', input: { agent: 'echo', input } }));
    await Promise.race(burst);
    await part().stop('SIGKILL');
    await goOn(journeys);
    await part().start();

    await expectArrival(journeys);
    for (const [i, task] of (await Promise.all(burst)).entries()) {
      const done = await api.settled(task);
      expect([done.output?.result, done.output?.version, done.children.length]).toEqual([i + 1, 1, 1]);
    }
    expect((await api.settled(await api.answer(asking, 7))).output?.result).toBe(7);
    expect((await api.settled(sleeping)).state).toBe('completed');
    expect((await mesh.marks(sleeping)).map(({ what }) => what)).toEqual(['before', 'after']);
    for (const [i, task] of journeys.entries()) {
      const events = (await readers[i]?.rest()) ?? [];
      expect(textsOf(events)).toEqual(['setting out']);
      expect(events).toEqual(await api.events(task));
    }
  });
});

describe('an outage', () => {
  test('while state is down the gateway is alive, not ready, and says to try again', async () => {
    const { api } = mesh;
    await mesh.state.stop('SIGKILL');
    const [health, ready, list] = await Promise.all(
      ['/healthz', '/readyz', '/v1/tasks'].map((path) => api.send<Problem>('GET', path)),
    );
    await mesh.state.start();
    expect([health?.status, ready?.status, list?.status]).toEqual([200, 503, 503]);
    expect(list?.body).toMatchObject({ code: 'unavailable', detail: expect.stringContaining('state') });
    expect(list?.headers.get('retry-after')).toMatch(/^\d+$/);
    await mesh.ready();
  });

  test('a commit that failed halfway is refused when it is sent again, and not taken for stored', async () => {
    // A partition that no runtime has, with a key of the wrong type.
    const prefix = `handbrain:{${PARTITIONS}}:`;
    await mesh.inRedis((redis) =>
      redis.multi().hset(`${prefix}lease`, 'epoch', 1, 'number', 0).set(`${prefix}index:timers`, 'text').exec(),
    );
    const writes = encodeWrites([['add', 'timers', 'member']]);
    const data = [{ partition: PARTITIONS, epoch: 1, number: 1, writes, more: false }];
    const json = JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data });
    const send = () =>
      mesh.inNats(async (_, nats) => (await nats.request(subjects.state('commit'), json, { timeout: 60_000 })).json());
    expect([await send(), await send()]).toMatchObject([{ err: { code: 'internal' } }, { response: [false] }]);
    await mesh.inRedis((redis) => redis.del(`${prefix}lease`, `${prefix}index:timers`));
  });

  test('a service that is told to stop takes no more requests, and answers those that it has', async () => {
    const json = JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data: {} });
    const reply = await mesh.inNats(async (_, nats) => {
      const ask = (timeout: number) => nats.request(subjects.state('mesh'), json, { timeout });
      process.kill(mesh.redis.server.pid, 'SIGSTOP');
      const held = ask(30_000);
      await nats.flush();
      const stopped = mesh.state.stop();
      await until('nobody takes requests', async () =>
        (await ask(50).then(() => '', String)).includes('no responders'),
      );
      process.kill(mesh.redis.server.pid, 'SIGCONT');
      expect(await stopped).toBe(0);
      return held;
    });
    await mesh.state.start();
    expect(reply.json()).toMatchObject({ response: { partitions: PARTITIONS } });
    await mesh.ready();
  });

  test('work flows while the registry is down, also once the workers are overdue there', async () => {
    await mesh.registry.stop('SIGKILL');
    try {
      expect((await mesh.api.run({ capability: 'sleeper', input: '3s' })).state).toBe('completed');
      expect((await mesh.api.submit({ capability: 'echo' })).reason).toBeNull();
      const journeys = await setOut();
      await goOn(journeys);
      await expectArrival(journeys);
    } finally {
      await mesh.registry.start();
    }
    expect((await mesh.api.submit({ capability: 'echo' })).reason).toBeNull();
  });

  test('long: what a replaced worker sends, not having heard of it, is recorded and ignored', async () => {
    const { api } = mesh;
    const environment = 'cut-off';
    const frozen = await mesh.worker(['workers'], { environment });
    const submit = (input: string) => api.submit({ capability: 'replaced', input, environment });
    const tasks = await Promise.all([submit('return'), submit('delegate')]);
    const [returning, delegating] = tasks;
    await Promise.all(tasks.map((task) => mesh.marked(task, 'started')));
    // Its connection is gone before its claims are, so no notice reaches it.
    frozen.freeze();
    await mesh.nats.stop('SIGKILL');
    await mesh.nats.start();
    await mesh.worker(['workers'], { environment });
    await Promise.all(tasks.map((task) => mesh.marked(task, 'started', 2)));
    await goOn(tasks);

    frozen.thaw();
    const ignored = (task: Task) => until('it has spoken', async () => (await api.task(task)).runs[0]?.ignored[0]);
    expect([await ignored(returning), await ignored(delegating)]).toEqual(['result', 'delegate']);
    for (const task of tasks) {
      await mesh.open(task, 'finish');
      const done = await api.settled(task);
      expect(done).toMatchObject({ output: { result: 'from the second run', version: 1 }, children: [] });
      expect(runsOf(done)).toEqual(['initial:lost', 'retry:submitted']);
    }
    expect(await frozen.stop()).toBe(0);
    expect(await mesh.marks(delegating, 'aborted')).toMatchObject([{ run: 1 }]);
  });
});

describe("the broker's store", () => {
  test.each(['emptied', 'replaced by an older copy'])(
    'restore: when it is %s, every acknowledged task finishes with one result',
    async (fate) => {
      const { api } = mesh;
      const [store, copy] = [join(mesh.nats.options.dir, 'jetstream'), join(mesh.project.dir, 'older')];
      const environment = fate === 'emptied' ? 'emptied' : 'replaced';
      const queue = (input: number) => api.submit({ capability: 'sleeper', input: `${input}ms`, environment });

      // The older copy offers these again, though they have finished since.
      const early = await Promise.all(range(1, 5).map(queue));
      await mesh.nats.stop();
      await cp(store, copy, { recursive: true });
      await mesh.nats.start();
      const worker = await mesh.worker(['basic'], { environment });
      await Promise.all(early.map((task) => api.settled(task)));
      await worker.stop();

      const queued = await Promise.all(range(1, 10).map(queue));
      const journeys = await setOut();
      const asking = await api.reaches(await api.submit({ capability: 'asker' }), 'input_required');
      await mesh.nats.stop('SIGKILL');
      await rm(store, { recursive: true });
      await (fate === 'emptied' ? rm(copy, { recursive: true }) : rename(copy, store));
      await goOn(journeys);
      await mesh.nats.start();
      await worker.start();

      await expectArrival(journeys);
      expect((await api.settled(await api.answer(asking, 7))).output?.result).toBe(7);
      for (const task of [...queued, ...early]) {
        const done = await api.settled(task);
        expect([done.output?.version, ...runsOf(done)]).toEqual([1, 'initial:submitted']);
        expect((await mesh.marks(task)).map(({ what }) => what)).toEqual(['before', 'after']);
      }
      for (const task of journeys) {
        // Output is all that may be lost, and it says so.
        const events = await api.events(task);
        expect(events.filter(({ type }) => type === 'gap' || type === 'output')).toMatchObject([{ type: 'gap' }]);
        expect(events.filter(is(task, 'task.completed'))).toHaveLength(1);
      }
      await worker.stop();
    },
  );
});

describe('a Redis that goes back in time, as after a failover to a replica that lagged', () => {
  test('has the work that it lost done again, with no new command to show the loss, and under a new epoch', async () => {
    const [store, copy] = [mesh.redis.options.dir, join(mesh.project.dir, 'lagging')];
    const epoch = async () => Number(await mesh.inRedis((redis) => redis.hget('handbrain:{0}:lease', 'epoch')));
    const restart = async (meanwhile: () => Promise<void>) => {
      await mesh.redis.stop('SIGKILL');
      await meanwhile();
      await mesh.redis.start();
    };
    const tasks = await setOut('gated', 'started');
    await restart(() => cp(store, copy, { recursive: true }));
    await goOn(tasks);
    await Promise.all(tasks.map((task) => mesh.api.settled(task)));
    const before = await epoch();

    await restart(() => rm(store, { recursive: true }).then(() => rename(copy, store)));
    for (const task of tasks) expect(runsOf(await mesh.api.settled(task))).toEqual(['initial:lost', 'retry:submitted']);
    expect(await epoch()).toBeGreaterThan(before);
  });
});

describe('two runtimes', () => {
  const share = (instance: string, count: number) =>
    until(`"${instance}" owns ${count} partitions`, async () => {
      const owners = await mesh.inRedis((redis) =>
        Promise.all(range(0, PARTITIONS - 1).map((n) => redis.hget(`handbrain:{${n}}:lease`, 'owner'))),
      );
      return owners.filter((owner) => owner === instance).length === count;
    });
  const addSecond = async () => {
    const second = await mesh.serve('runtime', { HANDBRAIN_INSTANCE: 'second' });
    await Promise.all([share('first', PARTITIONS / 2), share('second', PARTITIONS / 2)]);
    return second;
  };

  test('share the partitions, and running tasks move with them when one comes and when it is killed', async () => {
    const early = await setOut();
    const second = await addSecond();
    await goOn(early);
    await expectArrival(early);

    const late = await setOut();
    await second.stop('SIGKILL');
    await goOn(late);
    await expectArrival(late);
    await share('first', PARTITIONS);
  });

  /** Results wait in the frozen runtime's socket. If it could commit them once thawed, it would undo the sign-off. */
  async function expectFenced(frozen: Member, replaceIt: () => Promise<unknown>, thawIt: () => Promise<unknown>) {
    const { api } = mesh;
    const tasks = await setOut('gated', 'started');
    frozen.freeze();
    await goOn(tasks);
    await replaceIt();
    const archived = await Promise.all(tasks.map(async (task) => api.move(await api.settled(task), 'accept')));
    const stories = await Promise.all(tasks.map((task) => api.events(task)));

    await thawIt();
    const journeys = await setOut();
    await goOn(journeys);
    await expectArrival(journeys);
    expect(archived.map(runsOf)).toEqual(tasks.map(() => ['initial:submitted']));
    expect(await Promise.all(tasks.map((task) => api.task(task)))).toEqual(archived);
    expect(await Promise.all(tasks.map((task) => api.events(task)))).toEqual(stories);
  }

  test('a frozen one loses its partitions, and is fenced when it thaws', async () => {
    const second = await addSecond();
    const thaw = () => {
      second.thaw();
      return share('second', PARTITIONS / 2);
    };
    await expectFenced(second, () => share('first', PARTITIONS), thaw);
    await second.stop();
  });

  test('one that is replaced under its own name is fenced, though it still trusts its lease', async () => {
    const serve = () => mesh.serve('runtime', { HANDBRAIN_INSTANCE: 'first', HANDBRAIN_LEASE: '2m' });
    await mesh.runtime.stop();
    const frozen = await serve();
    let successor: Member;
    const thaw = async () => {
      await successor.stop();
      frozen.thaw();
    };
    await expectFenced(frozen, async () => (successor = await serve()), thaw);
    await frozen.stop();
    await mesh.runtime.start();
  });
});

describe('state refuses to start', () => {
  const refusal = async (env: Record<string, string> = {}) => {
    const state = mesh.launch(['serve', 'state'], env);
    expect(await state.exited).toBe(1);
    return state.stderr;
  };

  test('with another number of partitions', async () => {
    expect(await refusal({ HANDBRAIN_PARTITIONS: '16' })).toContain(`created with ${PARTITIONS}`);
  });

  test('on a Redis that may evict facts, and one that runs stops', async () => {
    const evict = (policy: string) => mesh.inRedis((redis) => redis.config('SET', 'maxmemory-policy', policy));
    await evict('volatile-lru');
    expect(await refusal()).toContain('maxmemory-policy is volatile-lru. Set it to noeviction');
    expect(await mesh.state.process.exited).toBe(1);
    await evict('noeviction');
  });

  test('on a store of a newer format, which it leaves as it is', async () => {
    const newer = JSON.stringify({ format: FORMAT + 1, partitions: PARTITIONS });
    await mesh.inRedis((redis) => redis.set('handbrain:mesh', newer));
    expect(await refusal()).toMatch(new RegExp(`format ${FORMAT + 1}.*Upgrade Handbrain`));
    expect(await mesh.inRedis((redis) => redis.get('handbrain:mesh'))).toBe(newer);
  });
});

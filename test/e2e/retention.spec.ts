import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Redis } from 'ioredis';
import {
  CONTEXT_CAP,
  index,
  streams,
  type IssuedToken,
  type MemoryEntry,
  type Page,
  type Session,
  type Task,
} from '#contracts';
import { Api, sessionPath } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { is, textsOf } from '../support/stream.js';
import { until } from '../support/up.js';

// A completed root stays until it is signed off, so each test says when the time starts.
const mesh = new Mesh({ HANDBRAIN_RETENTION: '300ms' });
const LARGE = 'x'.repeat(CONTEXT_CAP);
let baseline: Record<string, number>;

beforeAll(async () => {
  await mesh.start('basic', 'streams', 'context', 'retention');
  baseline = await mesh.inRedis(census);
});
afterAll(() => mesh.remove());

/** How many members each key has, but for team memory, history, the audit trail and what a partition has one of. */
async function census(redis: Redis): Promise<Record<string, number>> {
  const lasting = new RegExp(`:(counts:default|index:${index.floor}|bids:\\d+|teams|trails)$|{memory:|{stats}|:audit:`);
  const sizes: Record<string, number> = {};
  for (const key of (await redis.keys('*')).filter((one) => !lasting.test(one))) {
    const type = await redis.type(key);
    sizes[key] = type === 'hash' ? await redis.hlen(key) : type === 'zset' ? await redis.zcard(key) : 1;
  }
  return sizes;
}

const isGone = async (path: string) => (await mesh.api.send('GET', path)).status === 404;
const gone = ({ task_id }: Task) => until(`${task_id} is removed`, () => isGone(`/v1/tasks/${task_id}`));
const eventsOf = (sessionId: string) => `${sessionPath(sessionId)}/events`;

async function signOff(...tasks: Task[]): Promise<void> {
  await Promise.all(tasks.map((task) => mesh.api.move(task, 'accept')));
  await Promise.all(tasks.map(gone));
}

async function readThrough(task: Task, cursor?: string) {
  const stream = await mesh.api.stream(eventsOf(task.session_id), cursor);
  return stream.through(is(task, 'task.completed')).finally(() => stream.close());
}

async function storedFolders(): Promise<string[]> {
  const top = join(mesh.project.dir, '.handbrain/artifacts');
  return (await Promise.all((await readdir(top)).map((tenant) => readdir(join(top, tenant))))).flat();
}

test('a live session keeps the history and state of its removed roots, and says which values are gone', async () => {
  const { api } = mesh;
  const session_id = 'history';
  const first = await api.run({ capability: 'litterer', input: 1, session_id });
  const large = await api.run({ capability: 'echo', input: LARGE, session_id });
  const anchor = await api.run({ capability: 'echo', input: 'stays', session_id });
  await signOff(first, large);

  const lost = { ref: expect.stringContaining(large.task_id), error: expect.stringContaining('was removed') };
  const history = [
    { task_id: first.task_id, state: 'archived', input: 1, result: 1 },
    { task_id: large.task_id, state: 'archived', input: lost, result: lost },
    { task_id: anchor.task_id, state: 'completed', input: 'stays', result: 'stays' },
  ];
  const session = await api.get<Session>(sessionPath(session_id));
  expect(session).toEqual({ session_id, history, next_cursor: null, state: { mood: 'busy' } });
  expect(await api.list({ session_id })).toMatchObject([{ task_id: anchor.task_id }]);
  const last = await api.run({ capability: 'rememberer', session_id });
  expect(last.output?.result).toEqual({ history, mood: 'busy' });

  await signOff(anchor, last);
  expect(await isGone(sessionPath(session_id))).toBe(true);
});

test('a cursor in removed events gets one gap, which neither a new reader nor another tree is told of', async () => {
  const { api } = mesh;
  const session_id = 'gaps';
  const oldest = await api.run({ capability: 'parrot', input: ['oldest'], session_id });
  const kept = await api.submit({ capability: 'asker', session_id });
  await api.reaches(kept, 'input_required');
  const noisy = await api.run({ capability: 'counter', input: { to: 1500 }, session_id });
  const quiet = await api.run({ capability: 'echo', session_id });
  await api.settled(await api.answer(kept, 1));
  const [all, own] = [await readThrough(kept), await api.events(kept)];
  await signOff(oldest, noisy, quiet);

  const at = all.findIndex(({ task_id }) => task_id === noisy.task_id);
  const ofKept = (events: typeof all) => events.filter(({ task_id }) => task_id === kept.task_id);
  const [early, late] = [ofKept(all.slice(0, at)), ofKept(all.slice(at))];
  const gap = expect.objectContaining({ type: 'gap', detail: expect.stringContaining('removed') });
  expect(await readThrough(kept)).toEqual([...early, gap, ...late]);
  expect(await readThrough(kept, all[0]?.cursor)).toEqual([gap, ...early, gap, ...late]);
  expect(await readThrough(kept, all[at + 700]?.cursor)).toEqual([gap, ...late]);
  expect(await api.events(kept)).toEqual(own);
  await signOff(kept);
});

test('team memory outlives the task that it came from', async () => {
  const { api } = mesh;
  await api.call('PUT', '/v1/teams/school', { team: { name: 'school', leader: 'teacher' } });
  await signOff(await api.run({ team: 'school' }));
  const { items } = await api.get<Page<MemoryEntry>>('/v1/teams/school/memory');
  expect(items).toMatchObject([{ text: 'The ferry sails at noon' }]);
  const next = await api.run({ team: 'school' });
  expect(next.output?.result).toMatchObject({ unreviewed: ['The ferry sails at noon'] });
  await signOff(next);
});

test("a removed session's reader hears nothing of another user's session of the same id", async () => {
  const { api } = mesh;
  const issue = (user: string) => api.call<IssuedToken>('POST', '/v1/tokens', { user });
  const [former, next] = await Promise.all([issue('former'), issue('next')]);
  const say = ({ token }: IssuedToken) =>
    new Api(api.url, token).run({ capability: 'parrot', input: ['Mine'], session_id: 'handed on' });
  const follower = await new Api(api.url, former.token).stream(eventsOf('handed on'));
  const first = await say(former);
  await signOff(first);
  await follower.through(is(first, 'task.archived'));
  await signOff(await say(next));
  for (const { token_id } of [former, next]) await api.call('DELETE', `/v1/tokens/${token_id}`);
  expect((await follower.rest()).filter(({ type }) => type !== 'gap')).toEqual([]);
});

test('a key and a session id are free again after removal and a crash, and no cursor is misread', async () => {
  const session_id = 'twice';
  const say = async (input: string[]) =>
    mesh.api.settled(await mesh.api.submit({ capability: 'parrot', input, session_id }, 'the-key'));
  const first = await say(['one', 'two']);
  const old = await readThrough(first);
  const follower = await mesh.api.stream(eventsOf(session_id));
  await mesh.api.move(first, 'accept');
  await follower.through(is(first, 'task.archived'));
  await gone(first);
  const late = await mesh.api.send('POST', `/v1/tasks/${first.task_id}/retry`);
  expect(late).toMatchObject({ status: 404, body: { code: 'not_found' } });

  // One tree has only its artifacts left, and the time of another runs out while nothing is there to see it.
  const [swept, pending] = await Promise.all([
    mesh.api.run({ capability: 'litterer', input: 2 }),
    mesh.api.run({ capability: 'litterer', input: 2 }),
  ]);
  expect(await storedFolders()).toEqual(expect.arrayContaining([swept.task_id, pending.task_id]));
  await signOff(swept);
  await mesh.api.move(pending, 'accept');
  await Promise.all([mesh.runtime.stop('SIGKILL'), mesh.state.stop('SIGKILL'), mesh.redis.stop('SIGKILL')]);
  await Promise.all([mesh.redis.start(), mesh.state.start(), mesh.runtime.start()]);
  await gone(pending);

  const second = await say(['a', 'b', 'c', 'd']);
  expect(second.task_id).toBe(first.task_id);
  const fresh = await readThrough(second);
  expect([fresh[0]?.type, textsOf(fresh)]).toEqual(['task.queued', ['a', 'b', 'c', 'd']]);
  expect(await readThrough(second, old[2]?.cursor)).toMatchObject([{ type: 'gap' }, ...fresh]);
  const followed = await follower.through(is(second, 'task.completed')).finally(() => follower.close());
  expect(followed.filter(({ type }) => type !== 'gap')).toEqual(fresh);
  await signOff(second);
});

test('a worker does not go on with the run of a removed task, for a new one of the same id', async () => {
  const { api } = mesh;
  const sleep = (input: string) => api.submit({ capability: 'sleeper', input }, 'the-same-key');
  const first = await api.reaches(await sleep('1h'), 'waiting');
  await gone(await api.move(first, 'cancel'));
  const second = await api.settled(await sleep('1ms'));
  expect(second).toMatchObject({ task_id: first.task_id, state: 'completed' });
  await signOff(second);
});

test('a result that nobody signs off is archived, and then removed', async () => {
  await gone(await mesh.api.submit({ capability: 'echo', inbox: { sign_off: { expires_in: '100ms' } } }));
});

test('a session that is removed while it is given new tasks loses none of them', async () => {
  const { api } = mesh;
  const session_id = 'busy';
  const first = await api.run({ capability: 'echo', session_id });
  await api.move(first, 'accept');
  // Refused tasks keep the session's records in use, and leave no tree that would keep it alive.
  const refused = () => api.send('POST', '/v1/tasks', { body: { capability: 'nobody', session_id } });
  await until('it is removed', async () => (await Promise.all([isGone(sessionPath(session_id)), refused()]))[0]);
  const tasks = await Promise.all([1, 2, 3].map((input) => api.run({ capability: 'echo', input, session_id })));
  const { history } = await api.get<Session>(sessionPath(session_id));
  expect(history.map(({ result }) => result).sort()).toEqual([1, 2, 3]);
  await signOff(...tasks);
});

test('however trees end, and however large they are, Redis, the broker and the folder come back to the start', async () => {
  const { api } = mesh;
  const session_id = 'large';
  const anchor = await api.run({ capability: 'echo', session_id });
  const large = await api.submit({ capability: 'planner', input: 2000, session_id });
  await api.submit({ capability: 'fails', input: LARGE });
  await api.submit({ capability: 'litterer', input: 3, sign_off: 'auto' });
  await api.move(await api.reaches(await api.submit({ capability: 'sleeper', input: '1h' }), 'waiting'), 'cancel');
  expect((await api.reaches(large, 'input_required')).children).toHaveLength(2000);
  await api.move(large, 'cancel');
  await gone(large);
  const fields = await mesh.inRedis(async (redis) =>
    redis.hlen(String(await redis.keys(`*:session:${large.task_id.slice(0, 16)}`))),
  );
  expect(fields).toBeLessThan(10);
  await signOff(anchor);

  await until('no artifact is left', async () => (await storedFolders()).length === 0);
  await until('no output is left', () =>
    mesh.inNats(async (manager) => (await manager.streams.info(streams.output.name)).state.messages === 0),
  );
  await until('no folder is noted', () =>
    mesh.inRedis(async (redis) => (await redis.keys('*:artifacts')).length === 0),
  );
  expect(await mesh.inRedis(census)).toEqual(baseline);
});

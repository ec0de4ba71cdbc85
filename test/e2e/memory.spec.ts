import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { index, MAX_MEMORY_TEXT, MESSAGE_FORMAT, range, subjects } from '#contracts';
import type { In, MemoryEntry, MemoryFiling, MemoryQuery, Problem, RefusalCode } from '#contracts';
import { createClient, type Client } from '#sdk';
import { TOKEN } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { checkerOf, routesOf, type Document } from '../support/openapi.js';
import { until } from '../support/up.js';

const RESULT = { task_id: 'the-task', agent_id: 'writer', version: 2, confidence: 0.8, accepted_by: 'the-leader' };
const RUN = { tenant: 'default', user: 'alice', session_id: 'one' };

const mesh = new Mesh();
let admin: Client;
let alice: Client;
let bob: Client;

beforeAll(async () => {
  await mesh.start();
  admin = createClient({ url: mesh.api.url, token: TOKEN });
  const clientOf = async (user: string) => createClient({ url: mesh.api.url, ...(await admin.createToken({ user })) });
  // Every test runs against two replicas of state, which take requests at random.
  [alice, bob] = await Promise.all([clientOf('alice'), clientOf('bob'), mesh.serve('state')]);
});
afterAll(() => mesh.remove());

async function newTeam(): Promise<string> {
  const name = `团队.${randomUUID()}`;
  await admin.putTeam({ team: { name } });
  return name;
}

function filing(team: string, text: string, fields: Partial<MemoryFiling> = {}): MemoryFiling {
  return { at: Date.now(), event: 'verified', proposal_id: randomUUID(), team, ...RUN, ...RESULT, text, ...fields };
}

const indexKey = (partition: number) => `handbrain:{${partition}}:index:${index.memory}`;

/** Leaves filings as one commit does. */
function commit(filings: (MemoryFiling | string)[], partition = 0) {
  const members = filings.flatMap((one) => [0, typeof one === 'string' ? one : JSON.stringify(one)]);
  return mesh.inRedis((redis) => redis.zadd(indexKey(partition), ...members));
}

const pending = () => mesh.inRedis((redis) => redis.exists(range(0, 7).map(indexKey)));

function recall(team: string, request: Partial<In<'recall'>> = {}): Promise<MemoryEntry[]> {
  const data: In<'recall'> = { ...RUN, team, query: '', limit: 10, ...request };
  const json = JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data });
  return mesh.inNats(async (_, nats) => {
    const reply = await nats.request(subjects.state('recall'), json, { timeout: 60_000 });
    return reply.json<{ response: MemoryEntry[] }>().response;
  });
}

/** All pages of a search. */
async function search(team: string, query: MemoryQuery = {}, client = admin): Promise<MemoryEntry[]> {
  const { items, next_cursor } = await client.memory.search(team, { limit: 100, ...query });
  return next_cursor === null ? items : [...items, ...(await search(team, { ...query, cursor: next_cursor }, client))];
}

const texts = (entries: MemoryEntry[]) => entries.map(({ text }) => text);

describe('filings', () => {
  test('an entry is found at once with its provenance, by its own team only, until it is withdrawn', async () => {
    const [team, other] = await Promise.all([newTeam(), newTeam()]);
    const claim = filing(team, '发布定在周二 at the Café', { expires_in: '1h' });
    await commit([claim, filing(team, 'Unrelated'), filing(team, 'Another tenant', { tenant: 'other' })]);
    const found = await recall(team, { query: '周' });
    const expires_at = new Date(claim.at + 3_600_000).toISOString();
    expect(found).toMatchObject([{ text: claim.text, source: { kind: 'result', ...RESULT }, expires_at }]);
    expect([await search(team, { q: 'CAFE' }), await search(other)]).toEqual([found, []]);

    await commit([{ ...claim, at: Date.now(), event: 'withdrawn' }]);
    expect(texts(await recall(team))).toEqual(['Unrelated']);
    expect(texts(await search(team, { status: 'demoted' }))).toEqual([claim.text]);
  });

  test('one that was stored but not removed, as after a crash, has no second effect', async () => {
    const team = await newTeam();
    const claim = filing(team, 'Before');
    await commit([claim]);
    const [{ id } = { id: '' }] = await search(team);
    const updated = await alice.memory.update(team, id, { text: 'After' });
    await commit([claim]);
    expect([await search(team), await pending()]).toEqual([[updated], 0]);
  });

  test('they are taken in order across partitions, and one that is unusable holds up no other', async () => {
    const team = await newTeam();
    const { id } = await alice.memory.add(team, { text: 'First' });
    const at = Date.now();
    const members = (text: string, at: number) => [0, JSON.stringify(filing(team, text, { at, replaces: id }))];
    await commit(['not JSON', '{"at":1}', filing(team, 'Never', { expires_in: 'soon' })]);
    await mesh.inRedis((redis) =>
      redis
        .multi()
        .zadd(indexKey(0), ...members('Third', at + 1))
        .zadd(indexKey(5), ...members('Second', at))
        .exec(),
    );
    const { history } = await alice.memory.get(team, id);
    expect(history.map(({ text }) => text)).toEqual(['First', 'Second', 'Third']);
    expect([texts(await search(team)), await pending()]).toEqual([['Third'], 0]);
  });

  test('replicas that take a backlog at once take each filing once, and a full memory gives up its oldest', async () => {
    const team = await newTeam();
    const start = Date.now() - 2000;
    await commit(range(1, 1050).map((n) => filing(team, String(n), { at: start + n })));
    const pages = await Promise.all(range(1, 8).map(() => admin.memory.search(team, { limit: 1 })));
    expect(pages.flatMap(({ items }) => texts(items))).toEqual(pages.map(() => '1050'));
    const kept = (await search(team)).map(({ text, version }) => [Number(text), version]);
    expect(kept.reverse()).toEqual(range(51, 1050).map((n) => [n, 1]));
  });

  test('they are taken in while nobody uses memory, and an entry that expired long ago leaves nothing', async () => {
    const team = await newTeam();
    const historyKeys = () => mesh.inRedis((redis) => redis.keys('handbrain:{memory:*}:history:*'));
    const before = await historyKeys();
    await commit([
      filing(team, 'Lapsed', { at: Date.now() - 1000, expires_in: '1ms' }),
      filing(team, 'Old', { at: 1 }),
    ]);
    await until('the index is empty', async () => (await pending()) === 0);
    expect(await search(team, { status: 'all' })).toMatchObject([{ text: 'Lapsed', status: 'expired' }]);
    expect(await historyKeys()).toHaveLength(before.length + 1);
  });
});

describe('people', () => {
  test('an entry is added, demoted, restored by an update and retired, and its history says who and why', async () => {
    const team = await newTeam();
    const { id } = await alice.memory.add(team, { text: 'Tuesdays' });
    await bob.memory.demote(team, id, 'Doubtful');
    expect(await recall(team)).toEqual([]);
    await bob.memory.update(team, id, { text: 'Mondays', reason: 'Moved' });
    expect(await recall(team)).toMatchObject([{ id, text: 'Mondays', source: { kind: 'person', user: 'bob' } }]);
    await alice.memory.retire(team, id, 'Over');
    await expect(bob.memory.update(team, id)).rejects.toMatchObject({ status: 409, code: 'forbidden_move' });
    expect(await recall(team)).toEqual([]);
    expect((await alice.memory.get(team, id)).history).toMatchObject([
      { version: 1, event: 'added', by: { user: 'alice' }, reason: null, text: 'Tuesdays' },
      { version: 2, event: 'demoted', by: { user: 'bob' }, reason: 'Doubtful', text: null },
      { version: 3, event: 'updated', by: { user: 'bob' }, reason: 'Moved', text: 'Mondays' },
      { version: 4, event: 'retired', by: { user: 'alice' }, reason: 'Over', text: null },
    ]);
  });

  test('updates at once are all made, and the history keeps the last ten', async () => {
    const team = await newTeam();
    const { id } = await alice.memory.add(team, { text: 'Busy' });
    await Promise.all(range(1, 20).map((n) => alice.memory.update(team, id, { text: `Busy ${n}` })));
    expect((await alice.memory.get(team, id)).history.map(({ version }) => version)).toEqual(range(12, 21));
  });

  test('requests with one Idempotency-Key have one effect, and the key is refused with another body', async () => {
    const team = await newTeam();
    const add = (client: Client, text: string) => client.memory.add(team, { text }, { idempotency_key: 'once' });
    const replies = await Promise.all(range(1, 8).map(() => add(alice, 'Odd \ud800 \0 "text"')));
    expect(await search(team)).toMatchObject([{ text: 'Odd \ud800 \0 "text"', version: 1 }]);
    expect(new Set(replies.map(({ id }) => id)).size).toBe(1);
    await expect(add(alice, 'Another')).rejects.toMatchObject({ code: 'idempotency_conflict' });
    expect(await add(bob, 'Another')).toMatchObject({ text: 'Another' });
  });

  test("a user's entry is seen and changed only by that user and administrators", async () => {
    const team = await newTeam();
    const entry = await alice.memory.add(team, { text: 'Private', scope: 'user' });
    const { id } = entry;
    const { get, update, demote, retire, add } = bob.memory;
    for (const attempt of [get, update, () => demote(team, id, 'No'), () => retire(team, id, 'No')])
      await expect(attempt(team, id)).rejects.toMatchObject({ code: 'not_found' });
    await expect(add(team, { text: 'Planted', scope: 'user', user: 'alice' })).rejects.toMatchObject({ status: 403 });
    expect(await Promise.all([alice, bob, admin].map((one) => search(team, {}, one)))).toEqual([[entry], [], [entry]]);
    expect([await recall(team), await recall(team, { user: 'bob' })]).toEqual([[entry], []]);
    expect(await admin.memory.update(team, id, { text: 'Corrected' })).toMatchObject({ user: 'alice', version: 2 });
  });

  test('bad input is refused with its cause, and changes nothing', async () => {
    const team = await newTeam();
    const entry = await admin.memory.add(team, { text: 'Kept' });
    const bad = 'invalid_request';
    const refusals: [route: string, code: RefusalCode, cause: string, body?: object][] = [
      ['GET nobody/memory', 'not_found', 'no team "nobody"'],
      ['GET nobody/memory/ENTRY', 'not_found', 'no team "nobody"'],
      ['POST nobody/memory', 'not_found', 'no team "nobody"', { text: 'a' }],
      ['GET TEAM/memory/nothing', 'not_found', 'no entry "nothing"'],
      ['GET TEAM/memory?status=old', bad, 'status must be one of'],
      ['GET TEAM/memory?limit=101', bad, 'limit must'],
      ['GET TEAM/memory?cursor=x', bad, 'cursor is not'],
      ['GET TEAM/memory?q=a&q=b', bad, 'q must be a string'],
      ['POST TEAM/memory', bad, 'text must be given', {}],
      ['POST TEAM/memory', bad, 'text must not be blank', { text: ' \n' }],
      ['POST TEAM/memory', bad, `${MAX_MEMORY_TEXT} characters`, { text: 'a'.repeat(MAX_MEMORY_TEXT + 1) }],
      ['POST TEAM/memory', bad, 'given together', { text: 'a', scope: 'session' }],
      ['POST TEAM/memory', bad, 'given together', { text: 'a', session_id: 'one' }],
      ['POST TEAM/memory', bad, 'takes the scope "user"', { text: 'a', user: 'alice' }],
      ['POST TEAM/memory', bad, '"soon" is not a duration', { text: 'a', expires_in: 'soon' }],
      ['PUT TEAM/memory/ENTRY', bad, 'above zero', { expires_in: '0s' }],
      ['PUT TEAM/memory/ENTRY', bad, 'unknown field "scope"', { scope: 'team' }],
      ['POST TEAM/memory/ENTRY/retire', bad, 'reason must be given', {}],
    ];
    for (const [route, code, cause, body] of refusals) {
      const [method = '', path = ''] = route.replace('TEAM', team).replace('ENTRY', entry.id).split(' ');
      const { body: problem } = await mesh.api.send<Problem>(method, `/v1/teams/${path}`, { body });
      expect([route, problem.code, problem.detail]).toEqual([route, code, expect.stringContaining(cause)]);
    }
    expect(await search(team, { status: 'all' })).toEqual([entry]);
  });

  test('OpenAPI describes entries from results and from people', async () => {
    const team = await newTeam();
    await commit([filing(team, 'Found', { confidence: null, scope: 'session' })]);
    const page = await admin.memory.search(team);
    const { id } = await admin.memory.update(team, page.items[0]?.id ?? '', { reason: 'Checked' });
    const document = await mesh.api.get<Document>('/openapi.json');
    const refOf = (route: string) =>
      routesOf(document).get(route)?.responses[200]?.content?.['application/json']?.schema?.$ref ?? '';
    const faultIn = checkerOf(document);
    expect(faultIn(refOf('GET /v1/teams/{name}/memory'), page)).toBeUndefined();
    expect(faultIn(refOf('GET /v1/teams/{name}/memory/{id}'), await admin.memory.get(team, id))).toBeUndefined();
  });
});

test("the command line takes an entry through its life, and the entry's text cannot drive the terminal", async () => {
  const team = await newTeam();
  const handbrain = async (command: string, ...args: string[]) => {
    const env = { HANDBRAIN_URL: mesh.api.url, HANDBRAIN_TOKEN: TOKEN };
    const launched = mesh.project.launch(['memory', command, team, ...args], env);
    expect([await launched.exited, launched.stderr]).toEqual([0, '']);
    return launched.stdout.trimEnd();
  };
  await admin.memory.add(team, { text: 'Unrelated' });
  const { id } = JSON.parse(await handbrain('add', 'Tuesdays', '--session', 'one', '--json')) as MemoryEntry;
  const updated = await handbrain('update', id, 'Release \x1b[2Jon\nMondays', '--reason', 'Moved\x07');
  expect(updated).toContain(`Entry ${id} is verified until`);
  expect(await handbrain('demote', id, 'Doubtful')).toBe(`Entry ${id} is demoted`);
  const [found, shown] = await Promise.all([
    handbrain('search', 'no', 'monday', '--status', 'all'),
    handbrain('show', id),
  ]);
  expect(found).toMatch(new RegExp(`^ID .*\n${id} +demoted +session one .* Release on Mondays$`));
  expect(shown).toMatch(/\nRelease on\nMondays\n.* updated .* Moved: "Release on Mondays"\n.* demoted .* Doubtful$/s);
});

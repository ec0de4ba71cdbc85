import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { fingerprintOf, GATEWAY, range, ROLES, sessionKey, streams } from '#contracts';
import type { Artifact, Bearer, DeadLetter, InboxItem, IssuedToken, MemoryEntry, Page, Problem } from '#contracts';
import type { AuditEntry, SignInCode, Session, Task, TokenInfo, TokenRequest } from '#contracts';
import { Api, TOKEN } from '../support/api.js';
import { Mesh, type Member } from '../support/mesh.js';
import { routesOf, type Document } from '../support/openapi.js';
import { is, Stream } from '../support/stream.js';
import { until } from '../support/up.js';

type Role = Bearer['role'];
const READERS: Role[] = ['admin', 'user', 'viewer'];
const WRITERS: Role[] = ['admin', 'user'];
const OVERSEERS: Role[] = ['admin', 'viewer'];
const ADMINS: Role[] = ['admin'];

/**
 * A request for each route, with who may make it. A word in capitals stands for one of `NAMES`.
 * Administrators make them in this order at the end, so what removes something comes after what needs it.
 */
const CASES: [request: string, roles: readonly Role[], body?: object][] = [
  ['GET /v1/me', ROLES],
  ['GET /v1/tokens', OVERSEERS],
  ['POST /v1/tokens', ADMINS, { user: 'new' }],
  ['DELETE /v1/tokens/TOKEN', ADMINS],
  ['POST /v1/sign-in/codes', READERS],
  ['POST /v1/tasks', WRITERS, { team: 'TEAM', agent: 'AGENT' }],
  ['GET /v1/tasks', READERS],
  ['GET /v1/tasks?root_id=TASK', READERS],
  ['GET /v1/tasks?session_id=SESSION', READERS],
  ['GET /v1/tasks?owner=OWNER', READERS],
  ['GET /v1/tasks?state=completed', READERS],
  ['GET /v1/tasks?q=TASK', READERS],
  ['GET /v1/tasks/summaries', READERS],
  ['GET /v1/tasks/summaries?root_id=TASK', READERS],
  ['GET /v1/tasks/summaries?q=TASK', READERS],
  ['GET /v1/tasks/summaries?q=SESSION', READERS],
  ['GET /v1/tasks/summaries?q=OWNER&order=oldest', READERS],
  ['GET /v1/tasks/summaries?q=guarded', READERS],
  ['GET /v1/tasks/TASK', READERS],
  ['GET /v1/tasks/TASK/tree', READERS],
  ['GET /v1/tasks/TASK?wait=1h', READERS],
  ['GET /v1/tasks/TASK/why', READERS],
  ['GET /v1/tasks/TASK/events', READERS],
  ['GET /v1/tasks/TASK/package', READERS],
  ['GET /v1/tasks/TASK/log', READERS],
  ['GET /v1/tasks/TASK/artifacts/notes', READERS],
  ['GET /a2a/AGENT/.well-known/agent-card.json', READERS],
  ['GET /a2a/AGENT/tasks/TASK?A2A-Version=1.0', READERS],
  ['POST /a2a/AGENT?A2A-Version=1.0', READERS, { jsonrpc: '2.0', method: 'GetTask', params: { id: 'TASK' } }],
  ['DELETE /a2a/AGENT/tasks/TASK/pushNotificationConfigs/1?A2A-Version=1.0', WRITERS],
  ['POST /v1/tasks/ASKING/messages', WRITERS, { text: 'Hello' }],
  ['POST /v1/tasks/ASKING/confirm', WRITERS, { fact: 1 }],
  ['POST /v1/tasks/ASKING/resume', WRITERS],
  ['POST /v1/tasks/ASKING/retry', WRITERS],
  ['POST /v1/tasks/ASKING/reassign', WRITERS, { agent: 'asker' }],
  ['POST /v1/tasks/ASKING/answer', WRITERS, { question_id: 'ASKING.q1', answer: 1 }],
  ['POST /v1/tasks/ASKING/cancel', WRITERS],
  ['POST /v1/tasks/TASK/rework', WRITERS, { reason: 'Again' }],
  ['POST /v1/tasks/TASK/accept', WRITERS],
  ['GET /v1/inbox', READERS],
  ['GET /v1/inbox?root_id=ASKING', READERS],
  ['GET /v1/sessions/SESSION', READERS],
  ['GET /v1/sessions/SESSION/events?after=CURSOR', READERS],
  ['POST /v1/artifacts', WRITERS],
  ['GET /v1/artifacts?ref=ctx-store://uploads/UPLOAD', READERS],
  ['GET /v1/artifacts?ref=ctx-store://TASK/artifacts/NOTES', READERS],
  ['GET /v1/artifacts?ref=ctx-store://TASK/full-log', READERS],
  ['GET /v1/teams', READERS],
  ['GET /v1/teams/TEAM', READERS],
  ['GET /v1/teams/TEAM/memory', READERS],
  ['POST /v1/teams/TEAM/memory', WRITERS, { text: 'New' }],
  ['GET /v1/teams/TEAM/memory/ENTRY', READERS],
  ['PUT /v1/teams/TEAM/memory/ENTRY', WRITERS, { text: 'Changed' }],
  ['POST /v1/teams/TEAM/memory/ENTRY/demote', WRITERS, { reason: 'Doubtful' }],
  ['POST /v1/teams/TEAM/memory/ENTRY/retire', WRITERS, { reason: 'Wrong' }],
  ['PUT /v1/teams/TEAM', ADMINS, { team: { leader: 'echo' } }],
  ['GET /v1/agents', READERS],
  ['GET /v1/agents/audit', READERS],
  ['GET /v1/agents/workers', OVERSEERS],
  ['PUT /v1/agents/AGENT/maintenance', ADMINS],
  ['DELETE /v1/agents/AGENT/maintenance', ADMINS],
  ['PUT /v1/agents/AGENT/current', ADMINS, { version: '1' }],
  ['DELETE /v1/agents/AGENT/versions/1', ADMINS],
  ['GET /v1/rates', READERS],
  ['PUT /v1/rates', ADMINS, { rates: [] }],
  ['GET /v1/channels', OVERSEERS],
  ['POST /v1/channels/resume', ADMINS, { key: { user: 'HELD' } }],
  ['POST /v1/channels/suspend', ADMINS, { key: { session_id: 'SESSION' }, for: '1s' }],
  ['GET /v1/channels/dead-letters', OVERSEERS],
  ['POST /v1/channels/dead-letters/LETTER/replay', ADMINS],
  ['DELETE /v1/channels/dead-letters/LITTER', ADMINS],
  ['GET /v1/policy', OVERSEERS],
  ['GET /v1/policy/versions', OVERSEERS],
  ['GET /v1/policy/versions/1', OVERSEERS],
  ['PUT /v1/policy', ADMINS, { policy: {} }],
  ['GET /v1/quotas', OVERSEERS],
  ['GET /v1/quotas/usage', READERS],
  ['PUT /v1/quotas', ADMINS, { quotas: [] }],
  ['GET /v1/audit', OVERSEERS],
  ['GET /v1/stats', OVERSEERS],
  ['GET /metrics', OVERSEERS],
];

/** What the tenant `default` has. All of it shows the word "guarded", and what is one user's also "private". */
const NAMES: Record<string, string> = {
  TEAM: 'guarded-team',
  AGENT: 'guarded-agent',
  OWNER: 'guarded-private-owner',
  SESSION: 'guarded-private-session',
  HELD: 'guarded-private-held',
};
const SHARED = ['TEAM', 'AGENT'];
const PRIVATE = 'guarded private text';
/** In the place of each, something that nobody has. */
const MISSING: Record<string, string> = {
  ...Object.fromEntries(Object.keys(NAMES).map((name) => [name, `missing-${name.toLowerCase()}`])),
  TASK: 'a'.repeat(26),
  ASKING: 'b'.repeat(26),
  UPLOAD: 'c'.repeat(64),
  NOTES: 'd'.repeat(64),
  ENTRY: 'e'.repeat(16),
  TOKEN: 'f'.repeat(16),
  LETTER: '999998',
  LITTER: '999999',
  CURSOR: '999999.1',
};
const MAX_STREAMS = 4;

const mesh = new Mesh();
let operator: Api;
let owner: Api;
let viewer: Api;
let second: Member;

const issue = (terms: TokenRequest, by = operator) => by.call<IssuedToken>('POST', '/v1/tokens', terms);
const apiOf = async (terms: TokenRequest, url = operator.url) => new Api(url, (await issue(terms)).token);
const statusOf = async (caller: Api, request: string, body?: object) => {
  const [method = '', path = ''] = request.split(' ');
  const response = await caller.fetch(method, path, { body });
  await response.body?.cancel();
  return response.status;
};
const lettersOf = async (caller: Api) => (await caller.get<Page<DeadLetter>>('/v1/channels/dead-letters')).items;

beforeAll(async () => {
  await mesh.start('basic', 'access', 'described', 'inbox');
  operator = mesh.api;
  const { OWNER: user = '', SESSION: session_id = '', TEAM: team = '', AGENT: agent, HELD } = NAMES;
  // They take seconds to be given up. Two are of the owner's sessions, and one is of none.
  const keys = [sessionKey('default', session_id), sessionKey('default', `${session_id}-2`), '0'.repeat(16)];
  const prefix = streams.inbox.prefix.replace('*', GATEWAY);
  for (const key of keys) await mesh.inNats((manager) => manager.jetstream().publish(`${prefix}.0.${key}`, PRIVATE));
  const gateway = mesh.serve('gateway', { HANDBRAIN_MAX_STREAMS: String(MAX_STREAMS) });

  owner = await apiOf({ user });
  viewer = await apiOf({ user: 'viewer', role: 'viewer' });
  await operator.call('PUT', `/v1/teams/${team}`, { team: {} });
  await operator.call('PUT', '/v1/rates', { rates: [{ user, limit: 1000, per: '1s' }] });
  await operator.call('POST', '/v1/channels/suspend', { key: { user: HELD } });
  await operator.call('PUT', '/v1/policy', { policy: { people: [{ name: user, deny: ['tool'] }] } });
  await operator.call('PUT', '/v1/quotas', { quotas: [user, '*'].map((name) => ({ user: name, active_tasks: 100 })) });
  const task = await owner.run({ agent, session_id, input: PRIVATE });
  const asking = await owner.submit({ agent: 'asker', session_id: `${session_id}-2` });
  await owner.reaches(asking, 'input_required');
  // An agent refuses it, which its audit then tells.
  await owner.run({ agent: 'brief', input: PRIVATE });
  const entry = { text: PRIVATE, scope: 'session', session_id };
  const [first, next] = await until('all are given up', async () => {
    const letters = await lettersOf(operator);
    return letters.length === keys.length && letters.filter(({ key }) => key.session_key !== keys[2]);
  });
  Object.assign(NAMES, {
    TASK: task.task_id,
    ASKING: asking.task_id,
    UPLOAD: (await owner.call<Artifact>('POST', '/v1/artifacts', PRIVATE)).ref.slice(-64),
    NOTES: task.artifacts[0]?.ref.slice(-64),
    ENTRY: (await owner.call<MemoryEntry>('POST', `/v1/teams/${team}/memory`, entry)).id,
    TOKEN: (await issue({ user })).token_id,
    LETTER: first?.id,
    LITTER: next?.id,
    CURSOR: (await owner.events(task))[0]?.cursor,
  });
  second = await gateway;
});
afterAll(() => mesh.remove());

describe('every route', () => {
  type Case = (typeof CASES)[number];
  const isRead = ([request]: Case) => request.startsWith('GET');
  const namesIn = ([request, , body]: Case): string[] =>
    JSON.stringify([request, body])
      .match(/\b[A-Z]{4,}\b/g)
      ?.filter((word) => word in MISSING) ?? [];

  /** The status and the body or first event, with the names that the request gave back in capitals. */
  async function answerTo(caller: Api, one: Case, names = NAMES, authorization = `Bearer ${caller.token}`) {
    const fill = (text: string) => text.replace(/\b[A-Z]{4,}\b/g, (word) => names[word] ?? word);
    const [method = '', path = ''] = fill(one[0]).split(' ');
    const response = await caller.fetch(method, path, {
      body: one[2] && fill(JSON.stringify(one[2])),
      headers: { authorization },
    });
    let text: string;
    if (response.headers.get('content-type') === 'text/event-stream') {
      const stream = new Stream(response);
      const [event] = await stream.through(() => true).finally(() => stream.close());
      text = JSON.stringify({ ...event, cursor: null, message_id: null, timestamp: null });
    } else {
      text = await response.text();
    }
    // A letter's id is a small number, which the status may be too.
    for (const name of namesIn(one)) text = text.replace(new RegExp(`(?<!":)\\b${names[name] ?? ''}\\b`, 'g'), name);
    return { request: one[0], status: response.status, text };
  }

  /** All that a viewer of the tenant reads, but what changes by itself or with each look. */
  async function everything() {
    const moving = ['GET /v1/audit', 'GET /v1/stats', 'GET /metrics'];
    const reads = CASES.filter((one) => isRead(one) && !moving.includes(one[0]));
    const answers = await Promise.all(reads.map((one) => answerTo(viewer, one)));
    return answers.map(({ text }) =>
      text.replace(/"(current_load|busy|last_seen_at|consumers|unanswered_partitions)":(\[.*?\]|".*?"|[\d.]+)/g, ''),
    );
  }

  /** `theirs` are the names that the outsider may know of. */
  async function expectHidden(outsider: Api, cases: Case[], word: string, theirs: string[] = []) {
    const missing = { ...MISSING, ...Object.fromEntries(theirs.map((name) => [name, NAMES[name] ?? ''])) };
    for (const one of cases) {
      const answer = await answerTo(outsider, one);
      for (const telling of [word, NAMES.TASK, NAMES.ASKING])
        expect([one[0], answer.text.includes(telling ?? '') && answer.text]).toEqual([one[0], false]);
      if (namesIn(one).every((name) => theirs.includes(name))) continue;
      const timeless = ({ text, ...rest }: typeof answer) => ({ ...rest, text: text.replace(/"until":".*?"/, '') });
      expect(timeless(answer)).toEqual(timeless(await answerTo(outsider, one, missing)));
    }
  }

  test('has a case here, unless it is one of the open ones', async () => {
    const routes = [...routesOf(await operator.get<Document>('/openapi.json')).keys()];
    const patternOf = (route: string) => new RegExp(`^${route.replace(/\{\w+\}/g, '[^/]+')}(\\?|$)`);
    const uncovered = routes.filter((route) => !CASES.some(([request]) => patternOf(route).test(request)));
    expect(uncovered).toEqual(['POST /v1/sign-in', 'GET /healthz', 'GET /readyz']);
    for (const path of ['/healthz', '/readyz', '/openapi.json'])
      expect((await operator.send('GET', path, { headers: { authorization: undefined } })).status).toBe(200);
  });

  test('refuses no token, a wrong one and a revoked one', async () => {
    const revoked = await issue({ user: 'gone', role: 'admin' });
    await operator.call('DELETE', `/v1/tokens/${revoked.token_id}`);
    const before = await everything();
    for (const one of CASES) {
      for (const authorization of [
        '',
        TOKEN,
        `Bearer ${TOKEN}x`,
        `Bearer ${owner.token}x`,
        `Bearer ${revoked.token}`,
      ]) {
        const answer = await answerTo(operator, one, NAMES, authorization);
        expect(answer).toEqual({ request: one[0], status: 401, text: expect.stringContaining('"unauthorized"') });
      }
    }
    expect(await everything()).toEqual(before);
    const { headers } = await operator.send('GET', '/v1/me', { headers: { authorization: undefined } });
    expect(headers.get('www-authenticate')).toBe('Bearer');
  });

  test.each(ROLES)('admits or refuses the role %s as its case says', async (role) => {
    const caller = await apiOf({ tenant: 'roles', user: 'someone', role });
    for (const one of CASES) {
      const { status } = await answerTo(caller, one, MISSING);
      const outcome = status === 403 ? 'refused' : status === 401 || status >= 500 ? status : 'admitted';
      expect([one[0], outcome]).toEqual([one[0], one[1].includes(role) ? 'admitted' : 'refused']);
    }
  });

  test("shows another tenant's things as missing ones, and leaves them alone", async () => {
    const stranger = await apiOf({ tenant: 'other', user: 'admin', role: 'admin' });
    const namesake = await apiOf({ tenant: 'namesakes', user: NAMES.OWNER ?? '' });
    const before = await everything();
    // The stranger's own writes would show the names that they gave.
    await expectHidden(stranger, [...CASES.filter(isRead), ...CASES.filter((one) => !isRead(one))], 'guarded');
    await expectHidden(
      namesake,
      CASES.filter((one) => one[1].includes('user') && one[0] !== 'GET /v1/me'),
      'guarded',
    );
    expect(await everything()).toEqual(before);
  });

  test("shows another user's things as missing ones, and leaves them alone", async () => {
    const colleague = await apiOf({ user: 'colleague' });
    const isOwnWork = (one: Case) => !isRead(one) && namesIn(one).every((name) => SHARED.includes(name));
    const before = await everything();
    await expectHidden(
      colleague,
      CASES.filter((one) => one[1].includes('user') && !isOwnWork(one)),
      'private',
      SHARED,
    );
    expect(await everything()).toEqual(before);
  });

  test("shows those same things to their owner, and to their tenant's viewer and administrator", async () => {
    const [admin, stranger] = await Promise.all([
      apiOf({ user: 'second', role: 'admin' }),
      apiOf({ tenant: 'empty', user: 'admin', role: 'admin' }),
    ]);
    for (const one of CASES.filter(isRead)) {
      const { text } = await answerTo(stranger, one);
      for (const caller of one[1].includes('user') ? [owner, viewer, admin] : [viewer, admin]) {
        const answer = await answerTo(caller, one);
        expect(answer).toEqual({ request: one[0], status: 200, text: expect.not.stringContaining(text) });
      }
    }
    for (const one of CASES.filter((other) => !isRead(other))) {
      const { status, text } = await answerTo(admin, one);
      expect([one[0], status < 300 || status === 409 || text]).toEqual([one[0], true]);
    }
  });
});

describe('tenants', () => {
  test('the same user, session id, idempotency key, team and agent in two tenants never meet', async () => {
    const [admin, here, there, { token }] = await Promise.all([
      apiOf({ tenant: 'acme', user: 'root', role: 'admin' }),
      apiOf({ user: 'twin' }),
      apiOf({ tenant: 'acme', user: 'twin' }),
      issue({ tenant: 'acme', user: 'fleet', role: 'worker', agents: ['guarded-agent', 'historian'] }),
    ]);
    await mesh.worker(['access'], { token });
    await operator.call('PUT', '/v1/teams/twins', { team: { leader: 'echo' } });
    await admin.call('PUT', '/v1/teams/twins', { team: { leader: 'guarded-agent' } });
    // It holds no namesake in another tenant up.
    await operator.call('PUT', '/v1/agents/guarded-agent/maintenance');
    const converse = async (caller: Api, input: string) => {
      const first = await caller.settled(await caller.submit({ team: 'twins', session_id: 'twins', input }, 'one key'));
      const { output } = await caller.run({ agent: 'historian', session_id: 'twins' });
      return { task_id: first.task_id, executor: first.executor, history: output?.result };
    };
    const [ours, theirs] = await Promise.all([converse(here, 'ours'), converse(there, 'theirs')]);
    expect([ours, theirs]).toMatchObject([
      { executor: 'echo', history: ['ours'] },
      { executor: 'guarded-agent', history: ['theirs'] },
    ]);
    expect(await statusOf(admin, `GET /v1/tasks/${theirs.task_id}/artifacts/notes`)).toBe(200);
    expect(await statusOf(operator, `GET /v1/tasks/${theirs.task_id}`)).toBe(404);
    await operator.call('DELETE', '/v1/agents/guarded-agent/maintenance');
  });

  test('only the operator acts for another tenant, and sees the dead letters of none', async () => {
    const [admin, deputy] = await Promise.all([
      apiOf({ tenant: 'small', user: 'root', role: 'admin' }),
      apiOf({ user: 'deputy', role: 'admin' }),
    ]);
    expect(await issue({ user: 'own' }, admin)).toMatchObject({ tenant: 'small' });
    expect(await statusOf(admin, 'POST /v1/tokens', { tenant: 'default', user: 'root', role: 'admin' })).toBe(403);
    expect(await statusOf(admin, 'GET /v1/tokens?tenant=default')).toBe(403);
    await issue({ tenant: 'small', user: 'given' }, deputy);
    const { items } = await admin.get<Page<TokenInfo>>('/v1/tokens');
    expect(items.map(({ user }) => user).sort()).toEqual(['given', 'own', 'root']);
    expect(await deputy.get('/v1/tokens?tenant=small')).toEqual({ items, next_cursor: null });

    const orphans = async (caller: Api) =>
      (await lettersOf(caller)).filter(({ key }) => key.session_key === '0'.repeat(16));
    expect(await Promise.all([deputy, viewer, admin].map(orphans))).toMatchObject([[{}], [], []]);
  });
});

describe('users', () => {
  const idsOf = (items: { task_id: string }[]) => items.map(({ task_id }) => task_id);

  test('whoever is asked for something sees that tree, settles their item and makes no other move', async () => {
    const [author, reviewer] = await Promise.all([apiOf({ user: 'author' }), apiOf({ user: 'a "re\tviewer"' })]);
    const aside = await author.run({ agent: 'echo', session_id: 'shared' });
    const input = { agent: 'guarded-agent', input: 'Draft', reviewer: 'user:a "re\tviewer"' };
    const root = await author.submit({ agent: 'leads', session_id: 'shared', input: [input] });
    const child = await author.reaches(await author.child(root, 'part-0'), 'submitted');

    expect(idsOf(await reviewer.list())).toEqual(idsOf([child, root]));
    expect(idsOf((await reviewer.get<Page<InboxItem>>('/v1/inbox')).items)).toEqual(idsOf([child]));
    expect(await statusOf(reviewer, `GET /v1/artifacts?ref=${child.artifacts[0]?.ref ?? ''}`)).toBe(200);
    for (const path of [`/v1/tasks/${aside.task_id}`, '/v1/sessions/shared'])
      expect(await statusOf(reviewer, `GET ${path}`)).toBe(404);
    for (const { task_id } of [root, child]) {
      expect(await statusOf(reviewer, `POST /v1/tasks/${task_id}/cancel`)).toBe(403);
      expect(await statusOf(reviewer, `POST /v1/tasks/${task_id}/messages`, { text: 'Hello' })).toBe(403);
    }

    await reviewer.move(child, 'accept');
    expect(new Set((await reviewer.events(root)).map(({ task_id }) => task_id))).toEqual(new Set(idsOf([root, child])));
    expect(idsOf(await reviewer.list({ session_id: 'shared' }))).toEqual(idsOf([root]));
    expect(idsOf(await reviewer.list({ root_id: root.task_id }))).toEqual(idsOf([child, root]));
    expect(idsOf(await reviewer.list({ q: 'shared' }))).toEqual(idsOf([root]));
    expect(idsOf(await reviewer.list({ q: 'author' }))).toEqual(idsOf([root]));
    expect(idsOf(await reviewer.list({ q: child.task_id }))).toEqual(idsOf([child]));
    expect(await statusOf(reviewer, `GET /v1/tasks/${child.task_id}/tree`)).toBe(200);
    expect(await statusOf(reviewer, `POST /v1/tasks/${root.task_id}/accept`)).toBe(403);
  });

  test("a stream on a session that does not exist yet stays silent if it becomes another's, who alone can add to it", async () => {
    const [early, { token, token_id }] = await Promise.all([apiOf({ user: 'early' }), issue({ user: 'curious' })]);
    const curious = new Api(operator.url, token);
    const path = '/v1/sessions/later/events';
    const [own, other] = await Promise.all([early.stream(path), curious.stream(path)]);
    const task = await early.submit({ agent: 'guarded-agent', session_id: 'later', input: 'Mine' });
    await own.through(is(task, 'task.completed')).finally(() => own.close());

    expect(await statusOf(curious, 'POST /v1/tasks', { agent: 'historian', session_id: 'later' })).toBe(403);
    expect((await early.get<Session>('/v1/sessions/later')).history).toHaveLength(1);
    await operator.call('DELETE', `/v1/tokens/${token_id}`);
    expect(await other.rest()).toEqual([]);
  });

  test("an administrator's entry for a session is its owner's, and another user's stays their own", async () => {
    const [first, other] = await Promise.all([apiOf({ user: 'first' }), apiOf({ user: 'other' })]);
    await first.run({ agent: 'echo', session_id: 'remembered' });
    await operator.call('PUT', '/v1/teams/desk', { team: {} });
    const add = (caller: Api, text: string) =>
      caller.call('POST', '/v1/teams/desk/memory', { text, scope: 'session', session_id: 'remembered' });
    await Promise.all([add(operator, 'Given'), add(other, 'Unasked')]);
    expect(await first.get('/v1/teams/desk/memory')).toMatchObject({ items: [{ text: 'Given', user: 'first' }] });
  });

  test('the policy holds for what a person does with artifacts and memory, and tells nobody what they cannot see', async () => {
    const [bound, other] = await Promise.all([apiOf({ user: 'bound' }), apiOf({ user: 'other' })]);
    const { task_id, artifacts } = await bound.run({ agent: 'guarded-agent', input: 'Notes' });
    const { ref } = await bound.call<Artifact>('POST', '/v1/artifacts', 'Upload');
    await operator.call('PUT', '/v1/teams/library', { team: {} });
    const statuses = async (deny: string[], caller = bound) => {
      await operator.call('PUT', '/v1/policy', { policy: { people: [{ name: '*', deny }] } });
      return Promise.all([
        statusOf(caller, `GET /v1/tasks/${task_id}/artifacts/notes`),
        statusOf(caller, `GET /v1/artifacts?ref=${artifacts[0]?.ref ?? ''}`),
        statusOf(caller, `GET /v1/artifacts?ref=${ref}`),
        statusOf(caller, 'POST /v1/artifacts'),
        statusOf(caller, 'GET /v1/teams/library/memory'),
        statusOf(caller, 'POST /v1/teams/library/memory', { text: 'New' }),
      ]);
    };
    expect(await statuses(['artifact:read:notes', 'artifact:write:upload', 'memory:write:library'])).toEqual([
      403, 403, 200, 403, 200, 403,
    ]);
    expect(await statuses(['artifact:read:upload', 'memory:read:library'])).toEqual([200, 200, 403, 201, 403, 201]);
    expect(await statuses(['artifact:read'], other)).toEqual([404, 404, 404, 201, 200, 201]);
  });

  test("a user's lists read none of the many tasks of another", async () => {
    const [few, many] = await Promise.all([apiOf({ user: 'few' }), apiOf({ user: 'many' })]);
    const own = await few.run({ agent: 'echo' });
    const others = idsOf(await Promise.all(range(1, 30).map(() => many.run({ agent: 'echo' }))));
    const commands: string[] = [];
    await mesh.inRedis(async (redis) => {
      const monitor = await redis.monitor();
      monitor.on('monitor', (_, words: string[]) => commands.push(words.join(' ')));
      for (const path of [
        '/v1/tasks',
        '/v1/tasks?state=completed',
        '/v1/tasks?agent=echo',
        '/v1/tasks/summaries?q=ech',
        '/v1/inbox',
      ])
        expect(idsOf((await few.get<Page<Task>>(path)).items)).toEqual([own.task_id]);
      await redis.echo('end');
      await until('the monitor has caught up', () => commands.includes('echo end')).finally(() => monitor.disconnect());
    });
    expect([own.task_id, ...others].filter((id) => commands.some((command) => command.includes(id)))).toEqual([
      own.task_id,
    ]);
  });
});

describe('tokens', () => {
  test('a revoked one ends its streams and waits on another gateway, and no other token of its user does', async () => {
    const { token, token_id } = await issue({ user: 'leaver' });
    const [leaver, stayer] = [new Api(second.api.url, token), await apiOf({ user: 'leaver' })];
    const task = await leaver.submit({ agent: 'sleeper', input: '1h' });
    const streamed = await leaver.stream(`/v1/tasks/${task.task_id}/events`);
    const kept = await stayer.stream(`/v1/tasks/${task.task_id}/events`);
    const waiting = leaver.send<Problem>('POST', '/v1/tasks?wait=1h', { body: { agent: 'sleeper', input: '1h' } });
    await until('the wait has begun', async () => (await stayer.list()).length === 2);

    await operator.call('DELETE', `/v1/tokens/${token_id}`);
    await streamed.rest();
    expect([(await waiting).status, await statusOf(leaver, 'GET /v1/me')]).toEqual([401, 401]);
    await stayer.move(task, 'cancel');
    expect((await kept.rest()).at(-1)?.type).toBe('task.canceled');
  });

  test('it ends even if no gateway hears of the revocation', async () => {
    const { token, token_id } = await issue({ user: 'unheard' });
    const caller = new Api(operator.url, token);
    const stream = await caller.stream('/v1/sessions/unheard/events');
    await mesh.inRedis((redis) => redis.hdel('handbrain:{tokens}:records', token_id));
    await stream.rest();
    expect(await statusOf(caller, 'GET /v1/me')).toBe(401);
  });

  test('one that has expired is refused, and no longer listed', async () => {
    const lasting = await issue({ tenant: 'brief', user: 'ci', kind: 'service', expires_in: '1h' });
    const brief = await apiOf({ tenant: 'brief', user: 'ci', expires_in: '200ms' });
    await until('it has expired', async () => (await statusOf(brief, 'GET /v1/me')) === 401);
    const { token, ...info } = lasting;
    expect(await operator.get('/v1/tokens?tenant=brief')).toEqual({ items: [info], next_cursor: null });
    expect(Date.parse(info.expires_at ?? '') - Date.parse(info.created_at)).toBeCloseTo(3_600_000, -5);
    expect(await new Api(operator.url, token).get('/v1/me')).toMatchObject({
      user: 'ci',
      kind: 'service',
      operator: false,
    });
  });

  test("the command issues a worker's, lists it and revokes it", async () => {
    const handbrain = async (...args: string[]) => (await mesh.cli('token', ...args)).stdout.trim();
    const worker = new Api(operator.url, await handbrain('--tenant', 'shop', '--agent', 'a', '--agent', 'b'));
    const { token_id } = await worker.get<TokenInfo>('/v1/me');
    expect(await handbrain('list', '--tenant', 'shop')).toMatch(
      new RegExp(`^ID .*\n${token_id} +shop +a +worker +agent +never +a, b$`),
    );
    expect(await handbrain('revoke', worker.token)).toBe(`Revoked token ${token_id} of a`);
    expect(await statusOf(worker, 'GET /v1/me')).toBe(401);
  });
});

describe('sign-in links', () => {
  const codeOf = async (maker: Api) => (await maker.call<SignInCode>('POST', '/v1/sign-in/codes')).code;
  const exchange = (code: unknown, gateway = second.api) =>
    gateway.send<IssuedToken>('POST', '/v1/sign-in', { body: { code }, headers: { authorization: undefined } });
  const signedIn = async (maker: Api) => new Api(second.api.url, (await exchange(await codeOf(maker))).body.token);
  const keyOf = (code: string) => `handbrain:{tokens}:code:${fingerprintOf(code).hash}`;

  test('a code gives one token, on any gateway, that stands for its maker and ends within 12 hours', async () => {
    const { token, token_id } = await issue({ tenant: 'links', user: 'ann', role: 'viewer' });
    const maker = new Api(operator.url, token);
    const code = await codeOf(maker);
    expect(await statusOf(new Api(operator.url, code), 'GET /v1/me')).toBe(401);
    const replies = await Promise.all(range(1, 8).map((n) => exchange(code, n % 2 ? operator : second.api)));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, ...range(1, 7).map(() => 401)]);
    const { body, headers } = replies.find(({ status }) => status === 201) as (typeof replies)[number];
    expect(headers.get('cache-control')).toBe('no-store');
    expect(Date.parse(body.expires_at ?? '') - Date.parse(body.created_at)).toBeCloseTo(12 * 3_600_000, -5);
    const taker = new Api(operator.url, body.token);
    expect(await taker.get('/v1/me')).toMatchObject({
      tenant: 'links',
      user: 'ann',
      role: 'viewer',
      made_by: token_id,
    });
    expect(await statusOf(taker, 'POST /v1/sign-in/codes')).toBe(403);

    const { items } = await maker.get<Page<AuditEntry>>('/v1/audit?action=token&actor=ann&outcome=done');
    expect(items.map(({ action }) => action).sort()).toEqual(['token.link', 'token.sign_in']);
    for (const secret of [code, body.token]) expect(await mesh.project.holds(secret)).toBe(false);
  });

  test("the token and the codes end with their maker's token", async () => {
    const { token, token_id, expires_at } = await issue({ tenant: 'ending', user: 'bob', expires_in: '1h' });
    const maker = new Api(operator.url, token);
    const [taker, unused] = await Promise.all([signedIn(maker), codeOf(maker)]);
    expect(await taker.get('/v1/me')).toMatchObject({ role: 'user', expires_at });
    const stream = await taker.stream('/v1/sessions/ending/events');
    await operator.call('DELETE', `/v1/tokens/${token_id}`);
    expect((await exchange(unused)).status).toBe(401);
    expect(await operator.get('/v1/tokens?tenant=ending')).toMatchObject({ items: [] });
    await stream.rest();
    expect(await statusOf(taker, 'GET /v1/me')).toBe(401);
  });

  test('a code lasts 10 minutes, and one that is old, wrong or no code is refused', async () => {
    const code = await codeOf(operator);
    expect(await mesh.inRedis((redis) => redis.pttl(keyOf(code)))).toBeCloseTo(600_000, -5);
    await mesh.inRedis((redis) => redis.pexpire(keyOf(code), 0));
    const replies = await Promise.all([code, TOKEN, '', 5, undefined, 'x'.repeat(2000)].map((one) => exchange(one)));
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 400, 400, 400, 413]);
  });

  test('a user may make 1,000 an hour', async () => {
    const eager = await apiOf({ user: 'eager' });
    await codeOf(eager);
    await mesh.inRedis((redis) => redis.incrby('handbrain:{tokens}:codes:default:"eager"', 998));
    await codeOf(eager);
    const { status, headers } = await eager.send('POST', '/v1/sign-in/codes');
    expect([status, Number(headers.get('retry-after')) > 3000]).toEqual([429, true]);
    expect(await statusOf(owner, 'POST /v1/sign-in/codes')).toBe(201);
  });

  test('the command prints one', async () => {
    const [url, code] = (await mesh.cli('dashboard')).stdout.trim().split('#code=');
    expect([url, (await exchange(code)).body]).toMatchObject([`${operator.url}/`, { user: 'admin', made_by: null }]);
  });
});

test("past a user's or a gateway's streams and waits, one more is refused and changes nothing, until one closes", async () => {
  const callers = await Promise.all(['one', 'two', 'three'].map((user) => apiOf({ user }, second.api.url)));
  const [one, two, three] = callers as [Api, Api, Api];
  const fill = (caller: Api) =>
    Promise.all(range(1, MAX_STREAMS / 2).map(() => caller.stream('/v1/sessions/idle/events')));
  const submit = (caller: Api) => caller.send<Problem>('POST', '/v1/tasks?wait=1h', { body: { agent: 'echo' } });
  const busy = (cause: string) => ({ status: 429, body: { code: 'busy', detail: expect.stringContaining(cause) } });

  const open = await fill(one);
  expect(await submit(one)).toMatchObject(busy('This user has 2 open streams and waits'));
  open.push(...(await fill(two)));
  expect(await submit(three)).toMatchObject(busy('The gateway has 4 open streams and waits'));
  expect(await statusOf(three, 'GET /v1/sessions/idle/events')).toBe(429);
  expect([await one.list(), await three.list()]).toEqual([[], []]);

  await Promise.all(open.map((stream) => stream.close()));
  await until('there is room again', async () => (await submit(one)).status === 201);
});

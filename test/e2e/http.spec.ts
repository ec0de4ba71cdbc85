import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { MAX_SPILLED_BYTES, MAX_VALUE_BYTES, range, REFUSAL_STATUS } from '#contracts';
import type { ChannelReport, Problem, RefusalCode, Task } from '#contracts';
import { runsOf, type Api, type Sending } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { checkerOf, routesOf, type Content, type Document } from '../support/openapi.js';
import { is } from '../support/stream.js';
import { CHECKOUT } from '../support/up.js';

const mesh = new Mesh();
let api: Api;
let document: Document;

beforeAll(async () => {
  await mesh.start('basic', 'described');
  api = mesh.api;
  document = await api.get<Document>('/openapi.json');
});
afterAll(() => mesh.remove());

const post = (body: unknown, key?: string, query = '') =>
  api.send<Task>('POST', `/v1/tasks${query}`, { body, headers: { 'idempotency-key': key } });
const asked = async () => api.reaches(await api.submit({ capability: 'asker' }), 'input_required');

describe('S1, request and response', () => {
  test.concurrent('answers once the task has completed or failed', async () => {
    const slow = await post({ capability: 'sleeper', input: '300ms' }, undefined, '?wait=1h');
    expect(slow).toMatchObject({ status: 201, body: { state: 'completed', output: { result: 'after' } } });
    expect((await post({ capability: 'fails' }, undefined, '?wait=1h')).body.state).toBe('failed');
  });

  test.concurrent('answers once anything in the tree needs a person', async () => {
    const { body: root } = await post({ capability: 'relay', input: { capability: 'asker' } }, undefined, '?wait=1h');
    expect((await api.child(root, 'part')).questions).toHaveLength(1);
    expect((await api.get(`/v1/tasks/${root.task_id}?wait=1h`)).state).toBe('waiting');
  });

  test.concurrent('answers when the time is up, and a later wait hears of a cancel', async () => {
    const { status, body } = await post({ capability: 'sleeper', input: '1h' }, undefined, '?wait=200ms');
    expect([status, body.output]).toEqual([201, null]);
    const waiting = api.get(`/v1/tasks/${body.task_id}?wait=1h`);
    await api.reaches(body, 'waiting');
    await api.move(body, 'cancel');
    expect((await waiting).state).toBe('canceled');
  });
});

describe('S3, a handle', () => {
  test.concurrent('comes at once, holds what was submitted, and can be read later', async () => {
    const spec = { capability: 'gated', goal: 'Wait', scope: ['a'], constraints: { b: 1 }, language: 'zh' };
    const { status, headers, body } = await post(spec);
    expect([status, body]).toMatchObject([201, { ...spec, state: 'queued', output: null }]);
    await mesh.open(body);
    expect(await api.get(`${headers.get('location') ?? ''}?wait=1h`)).toMatchObject({ ...spec, state: 'completed' });
  });

  test.concurrent('a body may have a BOM, CRLF, any Content-Type and any field names in its input', async () => {
    const input = '{"__proto__":{"a":1},"constructor":"你好"}';
    const { body } = await api.send<Task>('POST', '/v1/tasks?wait=1h', {
      body: `\uFEFF{\r\n"capability": "echo",\r\n"input": ${input}\r\n}\r\n`,
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
    });
    expect(JSON.stringify(body.output?.result)).toBe(input);
  });
});

describe('refusals', () => {
  const ids: Record<string, string> = { NOBODY: '0'.repeat(26) };
  const fill = (text: string) => text.replace(/\b[A-Z]{4,}\b/g, (name) => ids[name] ?? name);
  const suspensions = async () => (await api.get<ChannelReport>('/v1/channels')).items.map((item) => item.suspensions);
  // Workers tell their load when they like.
  const agents = async () =>
    JSON.stringify(await api.get('/v1/agents'), (key, value: unknown) => (key === 'current_load' ? null : value));
  const everything = () =>
    Promise.all([
      api.list(),
      suspensions(),
      agents(),
      ...['/v1/sessions/kept', '/v1/rates'].map((path) => api.get(path)),
    ]);

  beforeAll(async () => {
    const session_id = 'kept';
    const done = await api.run({ capability: 'relay', input: { capability: 'echo' }, session_id });
    ids.DONE = done.task_id;
    ids.CHILD = done.children[0] ?? '';
    ids.FAILED = (await api.run({ capability: 'fails', session_id })).task_id;
    ids.ARCHIVED = (await api.run({ capability: 'echo', sign_off: 'auto', session_id })).task_id;
    ids.ASKING = (await asked()).task_id;
  });

  const task = (fields: object) => ({ body: { capability: 'echo', session_id: 'kept', ...fields } });
  const transport = (block: object) => ({ body: { team: {}, transport: block } });
  const rates = (...list: unknown[]) => ({ body: { rates: list } });
  const key = (parts: object, rest?: object) => ({ body: { key: parts, ...rest } });
  const rate = { limit: 1, per: '1s' };
  const deep = `{"capability":"echo","input":${'['.repeat(20_000)}${']'.repeat(20_000)}}`;
  const REFUSALS: [route: string, code: RefusalCode, cause: string, sending?: Sending][] = [
    ['POST /v1/tasks', 'malformed_json', 'not valid JSON', { body: '{"capability": "echo",' }],
    ['POST /v1/tasks', 'malformed_json', 'utf-8', { body: Buffer.from('{"capability":"é"}', 'latin1') }],
    ['POST /v1/tasks', 'invalid_request', 'must be an object', { body: [] }],
    ['POST /v1/tasks', 'invalid_request', 'must name a capability'],
    ['POST /v1/tasks', 'invalid_request', 'unknown field "inputs"', task({ inputs: 1 })],
    ['POST /v1/tasks', 'invalid_request', 'unknown field "retries"', task({ stop_conditions: { retries: 1 } })],
    ['POST /v1/tasks', 'invalid_request', 'max_retries must', task({ stop_conditions: { max_retries: -1 } })],
    ['POST /v1/tasks', 'invalid_request', 'goal must', task({ goal: 7 })],
    ['POST /v1/tasks', 'invalid_request', 'session_id must', task({ session_id: '' })],
    ['POST /v1/tasks', 'invalid_request', 'environment must', task({ environment: 'a.>' })],
    [
      'POST /v1/tasks',
      'invalid_request',
      'Idempotency-Key',
      { ...task({}), headers: { 'idempotency-key': 'k'.repeat(257) } },
    ],
    ['POST /v1/tasks?wait=30', 'invalid_request', '"30" is not a duration', task({})],
    ['POST /v1/tasks', 'too_large', `limit is ${MAX_VALUE_BYTES}`, task({ constraints: 'x'.repeat(MAX_VALUE_BYTES) })],
    ['POST /v1/tasks', 'too_large', `limit is ${MAX_SPILLED_BYTES}`, task({ input: 'x'.repeat(MAX_SPILLED_BYTES) })],
    [
      'POST /v1/tasks/DONE/rework',
      'too_large',
      'larger than the limit',
      { body: { reason: 'x'.repeat(5 * MAX_VALUE_BYTES) } },
    ],
    ['POST /v1/tasks', 'unknown_capability', 'The nearest is "relay"', task({ fallback: 'relai' })],
    ['POST /v1/tasks', 'too_large', 'nested', { body: deep }],
    ['POST /v1/tasks', 'unknown_capability', 'The nearest is "echo"', task({ capability: 'ecko' })],
    ['POST /v1/tasks', 'unknown_capability', 'of "relay"', task({ agent: 'relay' })],
    ['POST /v1/tasks', 'unknown_agent', '"nobody"', task({ agent: 'nobody' })],
    ['GET /v1/tasks?state=done', 'invalid_request', 'state must be one of'],
    ['GET /v1/tasks?state=failed,', 'invalid_request', 'not ""'],
    ['GET /v1/tasks?q=a&q=b', 'invalid_request', 'q must'],
    ['GET /v1/tasks?roots=yes', 'invalid_request', 'roots must'],
    ['GET /v1/tasks?idle_for=long', 'invalid_request', 'idle_for'],
    ['GET /v1/tasks/summaries?order=best', 'invalid_request', 'order must'],
    ['GET /v1/tasks/DONE/tree?cursor=next', 'invalid_request', 'cursor must'],
    ['GET /v1/tasks?limit=501', 'invalid_request', 'limit must'],
    ['GET /v1/tasks?status=failed', 'invalid_request', 'unknown field "status"'],
    ['GET /v1/tasks?cursor=nonsense', 'invalid_request', 'cursor'],
    ['GET /v1/tasks/DONE?wait=2h', 'invalid_request', 'at most 1h'],
    ['GET /v1/tasks/DONE/events?from=1', 'invalid_request', 'unknown field "from"'],
    ['GET /v1/tasks/DONE/package?version=last', 'invalid_request', 'version must'],
    ['GET /v1/tasks/DONE/package?version=2', 'not_found', 'version 2'],
    ['GET /v1/tasks/FAILED/package', 'not_found', 'FAILED'],
    ['GET /v1/tasks/DONE/why?deep=1', 'invalid_request', 'unknown field "deep"'],
    ['GET /v1/tasks/DONE/log?cursor=-1', 'invalid_request', 'cursor must'],
    ['POST /v1/tasks/ASKING/cancel', 'invalid_request', 'unknown field "force"', { body: { force: true } }],
    ['POST /v1/tasks/DONE/cancel', 'forbidden_move', 'is completed'],
    ['POST /v1/tasks/DONE/accept', 'malformed_json', 'not valid JSON', { body: 'yes' }],
    ['POST /v1/tasks/ASKING/accept', 'forbidden_move', 'is input_required'],
    ['POST /v1/tasks/CHILD/accept', 'forbidden_move', 'reviewed by task DONE'],
    ['POST /v1/tasks/FAILED/retry', 'invalid_request', 'unknown field "times"', { body: { times: 2 } }],
    ['POST /v1/tasks/DONE/retry', 'forbidden_move', 'Only a failed or rejected task'],
    ['POST /v1/tasks/DONE/reassign', 'forbidden_move', 'no run under way'],
    ['POST /v1/tasks/ASKING/reassign', 'invalid_request', 'agent must', { body: { agent: 'a b' } }],
    ['POST /v1/tasks/DONE/accept', 'invalid_request', 'version must', { body: { version: '1' } }],
    [
      'POST /v1/tasks/DONE/rework',
      'invalid_request',
      'min_confidence must',
      { body: { reason: 'No', acceptance: { min_confidence: 2 } } },
    ],
    ['POST /v1/tasks/ASKING/resume', 'invalid_request', 'unknown field "max_tasks"', { body: { max_tasks: 9 } }],
    ['POST /v1/tasks/ASKING/resume', 'invalid_request', 'budget', { body: { stop_conditions: { budget: 'soon' } } }],
    ['POST /v1/tasks/ASKING/messages', 'invalid_request', 'exactly one of text and data'],
    ['POST /v1/tasks/ASKING/messages', 'invalid_request', 'exactly one', { body: { text: 'a', data: false } }],
    ['POST /v1/tasks/ASKING/messages', 'too_large', 'limit is 32768', { body: { text: '汉'.repeat(11_000) } }],
    ['GET /v1/inbox?kind=task', 'invalid_request', 'kind must be one of'],
    ['GET /v1/inbox?cursor=nonsense', 'invalid_request', 'cursor'],
    ['POST /v1/tasks/ASKING/confirm', 'invalid_request', 'fact must be given'],
    ['POST /v1/tasks/ARCHIVED/confirm', 'forbidden_move', 'is archived', { body: { fact: 1 } }],
    ['POST /v1/tasks/DONE/rework', 'invalid_request', 'reason must', { body: {} }],
    ['POST /v1/tasks/ARCHIVED/rework', 'forbidden_move', 'is archived', { body: { reason: 'Again' } }],
    ['POST /v1/tasks/ASKING/answer', 'invalid_request', 'answer must be given', { body: { question_id: 'ASKING.q1' } }],
    [
      'POST /v1/tasks/ASKING/answer',
      'invalid_answer',
      'must be integer',
      { body: { question_id: 'ASKING.q1', answer: 'two' } },
    ],
    [
      'POST /v1/tasks/ASKING/answer',
      'forbidden_move',
      'no open question',
      { body: { question_id: 'ASKING.q2', answer: 2 } },
    ],
    [
      'POST /v1/tasks/DONE/answer',
      'forbidden_move',
      'no open question',
      { body: { question_id: 'ASKING.q1', answer: 2 } },
    ],
    ['GET /v1/sessions/unheard-of', 'not_found', 'no session "unheard-of"'],
    ['GET /v1/sessions/kept?limit=0', 'invalid_request', 'limit must'],
    ['GET /v1/sessions/%E4%BC', 'invalid_request', '%E4%BC'],
    ['GET /v1/sessions/kept/events?from=1', 'invalid_request', 'unknown field "from"'],
    ['GET /v1/agents?skill=echo', 'invalid_request', 'unknown field "skill"'],
    ['GET /v1/agents?input_tokens=many', 'invalid_request', 'input_tokens must'],
    ['GET /v1/agents/audit?agent=a%20b', 'invalid_request', 'agent must'],
    ['GET /v1/agents/workers?agent=a%20b', 'invalid_request', 'agent must'],
    ['PUT /v1/agents/nobody/maintenance', 'not_found', 'no agent "nobody"'],
    ['DELETE /v1/agents/nobody/maintenance', 'not_found', 'no agent "nobody"'],
    ['PUT /v1/agents/echo/current', 'not_found', 'no version "2" of "echo" (known: 1)', { body: { version: '2' } }],
    ['DELETE /v1/agents/echo/versions/1', 'forbidden_move', 'Stop them first'],
    ['POST /v1/artifacts', 'invalid_request', 'not a media type', { body: 'a', headers: { 'content-type': 'text' } }],
    ['GET /v1/artifacts?ref=notes.md', 'invalid_request', 'not a reference'],
    ['GET /v1/tasks/DONE/artifacts/notes.md', 'not_found', 'no artifact "notes.md"'],
    ['GET /v1/teams/desk/memory', 'not_found', 'no team "desk"'],
    ['POST /v1/teams/desk/memory', 'invalid_request', 'text must', { body: {} }],
    ['GET /v1/teams/desk/memory/1', 'not_found', 'no team "desk"'],
    ['PUT /v1/teams/desk/memory/1', 'invalid_request', 'unknown field "scope"', { body: { scope: 'team' } }],
    ['POST /v1/teams/desk/memory/1/demote', 'invalid_request', 'reason must'],
    ['POST /v1/teams/desk/memory/1/retire', 'invalid_request', 'reason must'],
    ['PUT /v1/teams/desk', 'invalid_request', 'team must be given', { body: {} }],
    ['PUT /v1/teams/desk', 'invalid_request', 'unknown field "boss"', { body: { team: { boss: 'echo' } } }],
    ['PUT /v1/teams/desk', 'invalid_request', 'topology must', { body: { team: { topology: 'ring' } } }],
    ['PUT /v1/teams/desk', 'invalid_request', 'the path "desk"', { body: { team: { name: 'other' } } }],
    ['PUT /v1/teams/a%20b', 'invalid_request', 'name must', { body: { team: {} } }],
    ['PUT /v1/teams/desk', 'invalid_request', 'human must be one of', transport({ human: 'S5' })],
    ['PUT /v1/teams/desk', 'invalid_request', 'capability must be one of', transport({ capability: 'S2' })],
    ['PUT /v1/teams/desk', 'invalid_request', 'collaboration must be one of', transport({ collaboration: 'S4' })],
    ['PUT /v1/teams/desk', 'invalid_request', 'channel_key must', transport({ internal: { channel_key: 'agent' } })],
    ['PUT /v1/teams/desk', 'invalid_request', 'persistent must', transport({ internal: { persistent: 'nah' } })],
    ['PUT /v1/teams/desk', 'invalid_request', 'the nearest is "leader"', { body: { team: { leeder: 'echo' } } }],
    ['PUT /v1/teams/desk', 'invalid_request', 'integrator must be given', { body: { team: { topology: 'Peer' } } }],
    ['GET /v1/teams?name=desk', 'invalid_request', 'unknown field "name"'],
    ['POST /v1/tokens', 'invalid_request', 'tenant must', { body: { tenant: 'a b', user: 'a' } }],
    ['POST /v1/tokens', 'invalid_request', 'no role "root"', { body: { user: 'a', role: 'root' } }],
    ['POST /v1/tokens', 'invalid_request', 'takes the role "worker"', { body: { user: 'a', agents: ['echo'] } }],
    ['POST /v1/tokens', 'invalid_request', 'agents must be given', { body: { user: 'a b', role: 'worker' } }],
    ['POST /v1/tokens', 'invalid_request', 'has no unit', { body: { user: 'a', expires_in: '90' } }],
    ['POST /v1/sign-in/codes', 'invalid_request', 'unknown field "role"', { body: { role: 'admin' } }],
    ['POST /v1/sign-in', 'unauthorized', 'has been used, or has expired', { body: { code: 'wrong' } }],
    ['GET /v1/tokens?cursor=nonsense', 'invalid_request', 'cursor'],
    ['DELETE /v1/tokens/unknown', 'not_found', 'No token in force'],
    ['GET /v1/me?user=a', 'invalid_request', 'unknown field "user"'],
    ['POST /v1/tokens', 'invalid_request', 'user must', { body: { user: '' } }],
    ['POST /v1/tokens', 'invalid_request', 'user must', { body: { user: 'u'.repeat(257) } }],
    ['GET /v1/audit?since=yesterday', 'invalid_request', 'neither a duration'],
    ['PUT /v1/policy', 'invalid_request', 'unknown field "users"', { body: { policy: { users: [] } } }],
    ['GET /v1/policy', 'not_found', 'policy'],
    ['GET /v1/policy/versions?limit=0', 'invalid_request', 'limit must'],
    ['GET /v1/policy/versions/last', 'not_found', 'no version "last"'],
    ['PUT /v1/quotas', 'invalid_request', 'quotas must be given', { body: {} }],
    ['GET /v1/stats?range=2h', 'invalid_request', '15m'],
    ['GET /v1/quotas?user=a', 'invalid_request', 'unknown field "user"'],
    ['GET /v1/quotas/usage?tenant=a%20b', 'invalid_request', 'tenant must'],
    ['GET /v1/rates?user=a', 'invalid_request', 'unknown field "user"'],
    ['PUT /v1/rates', 'invalid_request', 'rates must be an array', { body: {} }],
    ['PUT /v1/rates', 'invalid_request', 'rates[1] must be an object', rates(rate, null)],
    ['PUT /v1/rates', 'invalid_request', 'rates[0]: per must be a duration above zero', rates({ ...rate, per: '0s' })],
    ['PUT /v1/rates', 'invalid_request', 'rates[0]: limit must', rates({ ...rate, limit: 0 })],
    ['PUT /v1/rates', 'invalid_request', 'rates[0] and rates[2] are for', rates(rate, { ...rate, user: 'a' }, rate)],
    ['PUT /v1/rates', 'invalid_request', 'more than 1000', rates(...range(0, 1000).map(() => rate))],
    ['GET /v1/channels?limit=101', 'invalid_request', 'limit must'],
    ['POST /v1/channels/suspend', 'invalid_request', 'key must be given'],
    ['POST /v1/channels/suspend', 'invalid_request', 'it is empty', key({})],
    ['POST /v1/channels/suspend', 'invalid_request', 'user must', key({ user: '' })],
    ['POST /v1/channels/suspend', 'invalid_request', 'session_id must', key({ session_id: 's'.repeat(257) })],
    ['POST /v1/channels/suspend', 'invalid_request', 'unknown field "agent"', key({ agent: 'echo' })],
    ['POST /v1/channels/suspend', 'invalid_request', 'it has session_id and user', key({ user: 'a', session_id: 'b' })],
    ['POST /v1/channels/suspend', 'invalid_request', 'for must be a duration', key({ user: 'a' }, { for: 10 })],
    ['POST /v1/channels/resume', 'invalid_request', 'it has model', key({ model: 'small' })],
    ['GET /v1/channels/dead-letters?cursor=first', 'invalid_request', 'cursor must'],
    ['POST /v1/channels/dead-letters/1/replay', 'not_found', 'no dead letter "1"'],
    ['DELETE /v1/channels/dead-letters/first', 'not_found', 'no dead letter "first"'],
    // None of the refused teams was stored.
    ['GET /v1/teams/desk', 'not_found', 'no team "desk"'],
    ['POST /v1/tasks', 'unknown_team', 'None is known yet', task({ team: 'desk' })],
    ['GET /v1/task', 'not_found', '/v1/task'],
  ];

  test.each(REFUSALS)('%s is refused as %s, says "%s" and changes nothing', async (...refusal) => {
    const [route, code, cause, { body, headers } = {}] = refusal;
    const [method = '', path = ''] = fill(route).split(' ');
    const before = await everything();
    const sent =
      body === undefined || typeof body === 'string' || body instanceof Buffer ? body : fill(JSON.stringify(body));
    const reply = await api.send<Problem>(method, path, { body: sent, headers });
    const status = REFUSAL_STATUS[code];
    expect(reply).toMatchObject({ status, body: { status, code, detail: expect.stringContaining(fill(cause)) } });
    expect(reply.headers.get('content-type')).toContain('application/problem+json');
    expect(await everything()).toEqual(before);
  });

  test('every route behind the token has a refusal above', () => {
    const tried = REFUSALS.map(([route]) => route.replace(/\?.*/, ''));
    const untried = [...routesOf(document).keys()].filter((route) => {
      const pattern = new RegExp(`^${route.replace(/\{\w+\}/g, '[^/]+')}$`);
      return route.includes('/v1/') && !tried.some((one) => pattern.test(one));
    });
    expect(untried).toEqual([]);
  });

  test.each(['NOBODY', 'DONE-9', 'no such task'])('every route of a task says that there is no task %s', async (id) => {
    const bodies: Record<string, object> = {
      rework: { reason: 'Again' },
      answer: { question_id: 'q', answer: 1 },
      confirm: { fact: 1 },
      messages: { text: 'Hello' },
    };
    const before = await everything();
    for (const route of [...routesOf(document).keys()].filter((name) => name.includes('/v1/tasks/{id}'))) {
      const [method = '', path = ''] = route.split(' ');
      const sending = { body: bodies[path.split('/')[4] ?? ''] };
      const { status, body } = await api.send<Problem>(method, path.replace('{id}', fill(id)), sending);
      expect([route, status, body.detail]).toEqual([route, 404, `There is no task "${fill(id)}"`]);
    }
    expect(await everything()).toEqual(before);
  });
});

describe("the dashboard's files", () => {
  const open = (path: string) => fetch(api.url + path);
  const guards = {
    'content-security-policy': expect.stringMatching(
      /^default-src 'none'; script-src 'self';.* frame-ancestors 'none'$/,
    ),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
  };

  test('need no token, and the page is never kept, while what it names is kept for good', async () => {
    const page = await open('/');
    const headers = Object.fromEntries(page.headers);
    expect(headers).toMatchObject({ ...guards, 'content-type': 'text/html; charset=utf-8' });
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|https?:|data:/);
    expect([headers['cache-control'], headers.etag, headers['last-modified']]).toEqual([
      'public, max-age=0',
      undefined,
      undefined,
    ]);

    const path = /\/assets\/[^"]+\.js/.exec(await page.text())?.[0] ?? '';
    const script = await open(path);
    expect(await script.text()).toBe(await readFile(join(CHECKOUT, 'dist/dashboard', path), 'utf8'));
    expect(Object.fromEntries(script.headers)).toMatchObject({
      ...guards,
      'content-type': expect.stringContaining('javascript'),
      'cache-control': 'public, max-age=31536000, immutable',
    });
  });

  test('are all that is served without one', async () => {
    for (const name of ['', 'missing.js', '..%2findex.html', '..%2f..%2f..%2fpackage.json', '%00', '%25', '%2f']) {
      const response = await open(`/assets/${name}`);
      expect([name, await response.json()]).toMatchObject([name, { status: 404, code: 'not_found' }]);
    }
    for (const path of ['/index.html', '/tasks', '/v1/nothing'])
      expect([path, (await open(path)).status, (await api.send('GET', path)).status]).toEqual([path, 401, 404]);
  });
});

describe('OpenAPI', () => {
  test('every route has a summary, and every schema has fields with a type and a description', () => {
    expect([...routesOf(document)].filter(([, { summary }]) => !summary)).toEqual([]);
    const schemas = Object.entries(document.components.schemas);
    expect(schemas.length).toBeGreaterThan(10);
    expect(schemas.filter(([, { properties = {} }]) => Object.keys(properties).length === 0)).toEqual([]);
    const fields = schemas.flatMap(([, { properties = {} }]) => Object.entries(properties));
    expect(
      fields.filter(([, field]) => !field.description || !(field.type ?? field.allOf ?? field.anyOf ?? field.oneOf)),
    ).toEqual([]);
  });

  test('real requests and responses of every route meet its schemas', async () => {
    const [routes, faultOf] = [routesOf(document), checkerOf(document)];
    const faults: string[] = [];
    const unchecked = new Set(routes.keys());
    const check = (route: string, content: Content | undefined, type: string, value: unknown) => {
      const ref = content?.[type]?.schema?.$ref;
      const fault = ref ? faultOf(ref, value) : `no schema for ${type}`;
      if (fault) faults.push(`${route}: ${fault}`);
      unchecked.delete(route);
    };
    const call = async (route: string, id: string | string[] = '', body?: object) => {
      const ids = [id].flat();
      const [method = '', path = ''] = route.replace(/\{\w+\}/g, () => ids.shift() ?? '').split(' ');
      const { requestBody, responses = {} } = routes.get(route) ?? {};
      const reply = await api.send<Task & { id: string; token_id: string; code: string }>(method, path, { body });
      if (body) check(route, requestBody?.content, 'application/json', body);
      const type = reply.headers.get('content-type')?.split(';')[0] ?? '';
      check(route, responses[reply.status < 400 ? reply.status : 'default']?.content, type, reply.body);
      return reply.body;
    };

    const session_id = 'described';
    const team = { leader: 'relay', members: ['asker'], handoff_fields: ['goal'], stop_conditions: { max_retries: 0 } };
    const transport = { human: 'S3', internal: { persistent: true } };
    await call('PUT /v1/teams/{name}', 'described', { team, transport });
    await call('GET /v1/teams/{name}', 'described');
    await call('GET /v1/teams');
    const memory = '/v1/teams/{name}/memory';
    const entry = ['described', (await call(`POST ${memory}`, 'described', { text: 'Tuesdays' })).id];
    await call(`GET ${memory}`, 'described');
    await call(`PUT ${memory}/{id}`, entry, { text: 'Mondays', reason: 'Moved' });
    for (const move of ['demote', 'retire']) await call(`POST ${memory}/{id}/${move}`, entry, { reason: 'Doubtful' });
    await call(`GET ${memory}/{id}`, entry);
    await call('POST /v1/artifacts');
    // Their bytes have no schema, but their refusals have.
    await call('GET /v1/artifacts');
    await call('GET /v1/tasks/{id}/artifacts/{name}', ['unknown', 'notes']);
    await call('PUT /v1/agents/{id}/maintenance', 'gated', { reason: 'For now' });
    await call('DELETE /v1/agents/{id}/maintenance', 'gated');
    await call('PUT /v1/agents/{id}/current', 'gated', { version: '1' });
    await call('DELETE /v1/agents/{id}/versions/{version}', ['gated', '1']);
    const issued = await call('POST /v1/tokens', '', { user: 'described', role: 'worker', expires_in: '1h' });
    await call('GET /v1/tokens');
    await call('DELETE /v1/tokens/{token_id}', issued.token_id);
    await call('GET /v1/me');
    await call('POST /v1/sign-in', '', { code: (await call('POST /v1/sign-in/codes')).code });
    await call('PUT /v1/policy', '', { policy: { people: [{ name: 'admin', deny: ['tool'] }] } });
    await call('GET /v1/policy/versions/{version}', '1');
    const quota = { user: 'admin', active_tasks: 1000, cost: { limit: 10, per: '1d' } };
    await call('PUT /v1/quotas', '', { quotas: [quota] });
    for (const path of ['policy', 'policy/versions', 'quotas', 'quotas/usage']) await call(`GET /v1/${path}`);
    await call('PUT /v1/rates', '', { rates: [{ limit: 1, per: '1s', user: 'described', model: 'small' }] });
    const key = { session_id: 'held', environment: 'default' };
    await call('POST /v1/channels/suspend', '', { key, for: '1h' });
    await call('POST /v1/tasks', '', { capability: 'echo', session_id: 'held', priority: 1 });
    await call('GET /v1/channels');
    await call('GET /v1/channels/dead-letters');
    await call('POST /v1/channels/dead-letters/{id}/replay', '1');
    await call('DELETE /v1/channels/dead-letters/{id}', '1');
    await call('POST /v1/channels/resume', '', { key });
    const root = await call('POST /v1/tasks', '', { team: 'described', session_id, input: { capability: 'asker' } });
    const { task_id, questions } = await api.reaches(await api.child(root, 'part'), 'input_required');
    await call('GET /v1/tasks/{id}', task_id);
    await call('GET /v1/tasks/{id}/tree', task_id);
    await call('GET /v1/tasks/summaries');
    await call('POST /v1/tasks/{id}/confirm', root.task_id, { fact: 'March', name: 'date' });
    await call('POST /v1/tasks/{id}/reassign', task_id);
    await call('POST /v1/tasks/{id}/messages', task_id, { text: 'Hello' });
    await call('POST /v1/tasks/{id}/resume', root.task_id, { stop_conditions: { budget: '2d' } });
    await call('GET /v1/inbox');
    await call('POST /v1/tasks/{id}/answer', task_id, { question_id: questions[0]?.question_id, answer: 1 });
    await api.settled(root);
    await call('POST /v1/tasks/{id}/rework', root.task_id, { reason: 'Again' });
    await api.settled(root);
    await call('POST /v1/tasks/{id}/accept', root.task_id);
    await call('POST /v1/tasks/{id}/cancel', (await asked()).task_id);
    const failed = await api.run({
      capability: 'relay',
      input: { capability: 'fails' },
      session_id,
      stop_conditions: { max_retries: 0 },
    });
    await call('POST /v1/tasks/{id}/retry', failed.task_id);
    const empty = await api.run({ capability: 'echo', input: [null], known_facts: [null], session_id });
    const large = await api.run({ capability: 'echo', input: 'x'.repeat(50_000), session_id });
    const unfit = await api.run({ capability: 'brief', input: 'Too long', session_id });
    const last = await api.run({ capability: 'brief', session_id });
    for (const id of [
      root.task_id,
      task_id,
      failed.task_id,
      empty.task_id,
      large.task_id,
      unfit.task_id,
      last.task_id,
      'unknown',
    ]) {
      for (const part of ['', '/package', '/log', '/why']) await call(`GET /v1/tasks/{id}${part}`, id);
    }
    for (const path of [
      '/v1/tasks',
      '/v1/agents',
      '/v1/agents/audit',
      '/v1/agents/workers',
      '/v1/rates',
      '/v1/audit',
      '/v1/stats',
      '/v1/sessions/{id}',
      '/healthz',
      '/readyz',
    ]) {
      await call(`GET ${path}`, session_id);
    }
    const session = await api.stream(`/v1/sessions/${session_id}/events`, 'a cursor that makes a gap');
    const streams = {
      'GET /v1/sessions/{id}/events': await session.through(is(last, 'task.completed')).finally(() => session.close()),
      'GET /v1/tasks/{id}/events': await api.events(root),
    };
    for (const [route, events] of Object.entries(streams)) {
      for (const event of events) check(route, routes.get(route)?.responses[200]?.content, 'text/event-stream', event);
    }

    expect([...new Set(faults)]).toEqual([]);
    // It is text, which promtool checks.
    expect([...unchecked]).toEqual(['GET /metrics']);
  });
});

describe('Idempotency-Key', () => {
  test('requests with one key make one task, however their JSON is laid out', async () => {
    const bodies = ['{"capability":"sleeper","input":"1ms"}', '{ "input": "1ms", "capability": "sleeper" }'];
    const replies = await Promise.all(range(0, 19).map((n) => post(bodies[n % 2], 'once', '?wait=1h')));
    const { body: task } = await post(bodies[0], 'once');
    expect(replies.map(({ status, body }) => [status, body])).toEqual(replies.map(() => [201, task]));
    expect(await mesh.marks(task, 'before')).toHaveLength(1);
  });

  test('a key is scoped to its session, and without a key each request makes a task', async () => {
    const send = async (session_id?: string, key?: string) =>
      (await post({ agent: 'echo', session_id }, key)).body.task_id;
    const ids = await Promise.all([send('one', 'k'), send('two', 'k'), send(undefined, 'k'), send('one'), send('one')]);
    expect(new Set(ids).size).toBe(5);
  });

  test('a refused request does not use its key up', async () => {
    expect((await post({ capability: 'ecko' }, 'typo')).status).toBe(422);
    expect((await post({ capability: 'echo' }, 'typo')).status).toBe(201);
  });

  test('after a restart of everything, a key gives the same task, refuses another body, and repeats no move', async () => {
    const spec = { capability: 'echo', input: 1 };
    const rework = ({ task_id }: Task) => api.call('POST', `/v1/tasks/${task_id}/rework`, { reason: 'Again' }, 'move');
    const task = await api.settled(await rework(await api.settled(await api.submit(spec, 'lasting'))));

    const parts = [mesh.gateway, mesh.runtime, mesh.registry, mesh.state, mesh.nats, mesh.redis];
    await Promise.all(parts.map((part) => part.stop('SIGKILL')));
    await Promise.all(parts.map((part) => part.start()));
    await mesh.ready();
    api = mesh.api;

    expect(await api.submit(spec, 'lasting')).toEqual(task);
    expect(await post({ ...spec, input: 2 }, 'lasting')).toMatchObject({
      status: 422,
      body: { code: 'idempotency_conflict', detail: expect.stringContaining(task.task_id) },
    });
    expect(await rework(task)).toEqual(task);
    expect(runsOf(await api.task(task))).toEqual(['initial:submitted', 'rework:submitted']);
  });
});

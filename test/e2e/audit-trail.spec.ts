import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { range } from '#contracts';
import type { Artifact, AuditEntry, IssuedToken, MemoryEntry, Page, Problem } from '#contracts';
import { createClient } from '#sdk';
import { Api } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { until } from '../support/up.js';

const mesh = new Mesh();

beforeAll(() => mesh.start('basic'));
afterAll(() => mesh.remove());

async function signIn(tenant: string, user: string, role: string) {
  const issued = await mesh.api.call<IssuedToken>('POST', '/v1/tokens', { tenant, user, role });
  return Object.assign(new Api(mesh.api.url, issued.token), { token_id: issued.token_id });
}

const page = (api: Api, query: Record<string, string> = {}) =>
  api.get<Page<AuditEntry>>(`/v1/audit?${new URLSearchParams(query).toString()}`);

/** Oldest first, each as a line. */
const trail = async (api: Api, query?: Record<string, string>) =>
  (await page(api, query)).items
    .map(({ actor, action, target, detail, outcome }) =>
      [actor, action, target, detail, outcome].filter(Boolean).join(' '),
    )
    .reverse();

test("each change is on its tenant's trail once it is answered, and what changed nothing is not", async () => {
  const ada = await signIn('changes', 'ada', 'admin');
  const bob = await ada.call<IssuedToken>('POST', '/v1/tokens', { user: 'bob' });
  await ada.call('PUT', '/v1/teams/desk', { team: { leader: 'echo' } });
  await ada.call('PUT', '/v1/rates', { rates: [] });
  await ada.call('POST', '/v1/channels/suspend', { key: { user: 'bob', model: 'large' } });
  const asBob = new Api(ada.url, bob.token);
  const { id } = await asBob.call<MemoryEntry>('POST', '/v1/teams/desk/memory', { text: 'A private matter' });
  await ada.call('POST', `/v1/teams/desk/memory/${id}/retire`, { reason: 'A private reason' });
  const { digest } = await asBob.call<Artifact>('POST', '/v1/artifacts', 'Private bytes');
  await ada.call('DELETE', `/v1/tokens/${bob.token_id}`);
  await ada.get('/v1/teams');
  expect((await ada.send('PUT', '/v1/teams/desk', { body: {} })).status).toBe(400);

  expect(await trail(ada)).toEqual([
    `user:admin token.issue ${ada.token_id} admin ada of changes done`,
    `user:ada token.issue ${bob.token_id} user bob of changes done`,
    'user:ada team.put desk done',
    'user:ada rates.put done',
    'user:ada channel.suspend user:bob large done',
    `user:bob memory.add desk ${id} done`,
    `user:ada memory.retire desk ${id} done`,
    `user:bob artifact.upload ${digest} 13 bytes done`,
    `user:ada token.revoke ${bob.token_id} user bob of changes done`,
  ]);
  const { items } = await page(ada);
  expect(items.map(({ actor_tenant }) => actor_tenant).filter(Boolean)).toEqual(['default']);
  expect(JSON.stringify(items)).not.toMatch(/private|hb_/i);
  // The operator's own trail has what the operator did, and nothing else of that tenant.
  expect((await trail(mesh.api)).filter((line) => line.includes('changes'))).toHaveLength(1);
});

test('acts on tasks come from every partition, once each, with whom an agent acted for', async () => {
  const eve = await signIn('default', 'eve', 'user');
  const root = await eve.run({ capability: 'relay', input: { capability: 'echo' } });
  await eve.move(root, 'accept');
  const [id, child] = [root.task_id, `${root.task_id}-1`];
  expect(await trail(mesh.api, { target: id, action: 'task' })).toEqual([
    `user:eve task.create ${id} done`,
    `agent:relay task.delegate ${child} done`,
    `agent:relay task.accept ${child} done`,
    `user:eve task.accept ${id} done`,
  ]);
  expect(await trail(mesh.api, { on_behalf_of: 'eve', action: 'task' })).toHaveLength(2);

  const roots = await Promise.all(range(1, 40).map((n) => eve.submit({ capability: 'echo' }, `key-${n % 20}`)));
  const { items } = await page(mesh.api, { actor: 'eve', action: 'task.create' });
  expect(items.map(({ target }) => target).sort()).toEqual(
    [...new Set([id, ...roots.map(({ task_id }) => task_id)])].sort(),
  );
});

test('a refusal for role is recorded, and only administrators and viewers read the trail', async () => {
  const [vic, una] = await Promise.all([signIn('roles', 'vic', 'viewer'), signIn('roles', 'una', 'user')]);
  expect((await vic.send('POST', '/v1/tasks', { body: { capability: 'echo' } })).status).toBe(403);
  expect((await vic.send('POST', '/v1/tasks/some-task/cancel')).status).toBe(403);
  expect((await una.send('GET', '/v1/audit')).status).toBe(403);
  expect((await una.send('DELETE', `/v1/tokens/${vic.token}`)).status).toBe(403);
  expect(await trail(vic, { outcome: 'refused' })).toEqual([
    'user:vic task.create refused',
    'user:vic task.cancel some-task refused',
    'user:una GET /v1/audit refused',
    'user:una token.revoke [secret] refused',
  ]);
});

test('filters and pages go across all that is stored', async () => {
  const ann = await signIn('pages', 'ann', 'admin');
  const ben = await signIn('pages', 'ben', 'user');
  await Promise.all(range(1, 300).map((n) => ann.call('POST', '/v1/channels/resume', { key: { user: `u${n}` } })));
  await Promise.all(range(1, 270).map(() => ben.send('PUT', '/v1/rates')));
  const client = createClient({ url: ann.url, token: ann.token });
  const all: AuditEntry[] = [];
  for (let cursor: string | null | undefined; cursor !== null;) {
    const { items, next_cursor } = await client.audit({ limit: 260, cursor });
    all.push(...items);
    cursor = next_cursor;
  }
  const ids = all.map(({ id }) => id);
  expect([ids.length, ids]).toEqual([572, [...new Set(ids)].sort().reverse()]);

  expect(await trail(ann, { target: 'user:u7' })).toEqual(['user:ann channel.resume user:u7 done']);
  expect(await trail(ann, { action: 'token' })).toHaveLength(2);
  expect(await trail(ann, { action: 'tok' })).toEqual([]);
  expect(await trail(ann, { actor: 'ben', limit: '500' })).toHaveLength(270);
  const { timestamp } = all[400] as AuditEntry;
  expect((await page(ann, { since: timestamp, until: timestamp })).items).toEqual(
    all.filter((act) => act.timestamp === timestamp),
  );
  expect(await trail(ann, { until: '1h' })).toEqual([]);
  for (const query of ['since=yesterday', 'since=2030-01-31T12:00', 'cursor=x', 'who=ann'])
    expect((await ann.send<Problem>('GET', `/v1/audit?${query}`)).body.code).toBe('invalid_request');
});

test('handbrain audit prints a table, or JSON', async () => {
  await mesh.api.call('PUT', '/v1/teams/printed', { team: { leader: 'echo' } });
  const [text, json] = await Promise.all([
    mesh.cli('audit', '--target', 'printed', '--since', '1h'),
    mesh.cli('audit', '--target', 'printed', '--json'),
  ]);
  expect(text.stdout).toMatch(/^TIME .*\n\S+Z +user:admin +- +team\.put +done +printed\n$/);
  expect(JSON.parse(json.stdout)).toEqual(await page(mesh.api, { target: 'printed' }));
});

test('a change that the mesh failed on is recorded as unknown', async () => {
  await mesh.registry.stop();
  expect((await mesh.api.send('PUT', '/v1/teams/lost', { body: { team: { leader: 'echo' } } })).status).toBe(503);
  const act = await until('it is recorded', async () => (await page(mesh.api, { target: 'lost' })).items[0]);
  expect(act).toMatchObject({ action: 'team.put', outcome: 'unknown', code: 'unavailable' });
});

test('a flood pushes out only its own kind, and what is old goes', async () => {
  const trails = () => mesh.inRedis((redis) => redis.keys('*audit:*'));
  const ida = await signIn('bounds', 'ida', 'viewer');
  await Promise.all(range(1, 20).map(() => ida.send('PUT', '/v1/rates')));
  await mesh.api.run({ capability: 'echo' });

  const capping = await mesh.serve('state', { HANDBRAIN_AUDIT_ENTRIES: '50' });
  await until('the refusals are trimmed', async () => (await trail(ida, { outcome: 'refused' })).length === 5);
  expect(await trail(ida, { action: 'token' })).toHaveLength(1);
  await capping.stop();

  expect(await trails()).not.toEqual([]);
  await mesh.serve('state', { HANDBRAIN_AUDIT_RETENTION: '100ms' });
  await until('all has expired', async () => (await trails()).length === 0);
  expect(await mesh.inRedis((redis) => redis.keys('*trails'))).toEqual([]);
});

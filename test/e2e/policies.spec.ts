import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { isAtRest, range } from '#contracts';
import type { AuditEntry, Page, PolicyVersion, Problem, Quota, QuotaUsage, RootSpec, Task } from '#contracts';
import { Api } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { until } from '../support/up.js';

const mesh = new Mesh();

beforeAll(() => mesh.start('policies'));
afterAll(() => mesh.remove());

const tokenOf = async (bearer: object) => (await mesh.api.call<{ token: string }>('POST', '/v1/tokens', bearer)).token;
const apiOf = async (bearer: object) => new Api(mesh.api.url, await tokenOf(bearer));

async function apply(yaml: string) {
  await writeFile(join(mesh.project.dir, 'rules.yaml'), yaml);
  return mesh.cli('apply', 'rules.yaml');
}

async function trailOf({ task_id }: Task) {
  const { items } = await mesh.api.get<Page<AuditEntry>>(`/v1/audit?target=${task_id}`);
  return items
    .reverse()
    .map((act) => [act.actor, act.on_behalf_of, act.action, act.permission, act.code].filter(Boolean).join(' '));
}

describe('policies', () => {
  test('a policy that changes mid-run binds the next run, and each run names the version that can still be read', async () => {
    expect((await mesh.cli('policy')).stderr).toContain('No policy has been applied');
    const first = 'policy:\n  agents:\n    - name: reader\n      outbound: { allow: [tool:db] }\n';
    expect((await apply(first)).stdout).toBe('Applied version 1 of the policy\n');
    const before = await mesh.api.submit({ agent: 'reader' });
    await mesh.marked(before, 'started');

    expect((await apply(first.replace('allow', 'deny'))).stdout).toContain('version 2');
    const after = await mesh.api.submit({ agent: 'reader' });
    await Promise.all([mesh.open(before), mesh.open(after)]);

    expect(await mesh.api.settled(before)).toMatchObject({
      output: { result: 'rows' },
      runs: [{ policy_version: 1, permissions: { allow: ['tool:db'], deny: [] } }],
    });
    expect(await mesh.api.settled(after)).toMatchObject({
      output: { result: 'not_permitted' },
      runs: [{ policy_version: 2, permissions: { deny: ['tool:db'] } }],
    });
    expect(await mesh.marks(after, 'query')).toEqual([]);
    expect((await mesh.cli('show', before.task_id)).stdout).toContain('Policy version 1. Allowed: tool:db.');
    expect((await mesh.cli('why', after.task_id)).stdout).toContain(
      'refused by the agent term: step "query": "tool:db" is not permitted: the outbound policy of the agent "reader" denies it',
    );
    expect(await trailOf(after)).toEqual([
      'user:admin task.create',
      'agent:reader user:admin permission.use tool:db not_permitted',
    ]);

    const old = await mesh.cli('policy', '1');
    expect((await apply(old.stdout)).stdout).toContain('version 3');
    expect((await apply(first)).stdout).toContain('version 3');
    const read = (version: number) => mesh.api.get<PolicyVersion>(`/v1/policy/versions/${version}`);
    expect((await read(3)).policy).toEqual((await read(1)).policy);
    expect(await mesh.api.get('/v1/policy/versions?limit=2')).toMatchObject({
      items: [{ version: 3, applied_by: 'admin' }, { version: 2 }],
      next_cursor: '2',
    });
    expect(await mesh.api.get('/v1/policy/versions?cursor=2')).toMatchObject({
      items: [{ version: 1 }],
      next_cursor: null,
    });
    expect((await mesh.api.send('GET', '/v1/policy/versions/4')).status).toBe(404);
    const emptied = { policy: { people: [{ name: 'ann', allow: null }] } };
    expect((await mesh.api.send('PUT', '/v1/policy', { body: emptied })).status).toBe(400);
  });

  test('a request for a permission ends a wait, goes to its holder, and is on the trail with its grant', async () => {
    const people = [
      { name: '*', allow: ['agent'] },
      { name: 'finance', allow: ['pay'] },
    ];
    await mesh.api.call('PUT', '/v1/policy', { policy: { people } });
    const [ann, finance] = await Promise.all([apiOf({ user: 'ann' }), apiOf({ user: 'finance' })]);
    const root = await ann.call('POST', '/v1/tasks?wait=30s', { agent: 'manager', input: { agent: 'refunder' } });
    const { task_id, questions } = await ann.reaches(await ann.child(root, 'child'), 'auth_required');
    expect(await finance.get('/v1/inbox')).toMatchObject({
      items: [{ kind: 'permission', task_id, permission: 'pay:refund', message: expect.stringContaining('Order 7') }],
    });

    const body = { question_id: questions[0]?.question_id, answer: true };
    const grant = (api: Api) => api.send<Problem>('POST', `/v1/tasks/${task_id}/answer`, { body });
    expect((await grant(ann)).body.code).toBe('forbidden');
    expect((await grant(mesh.api)).body.code).toBe('not_permitted');
    expect((await grant(finance)).status).toBe(200);
    expect((await ann.settled(root)).output?.result).toBe('refunded');
    expect(await trailOf(root)).toEqual([
      'user:ann task.create',
      'agent:manager user:ann task.delegate',
      'agent:refunder user:ann permission.request pay:refund',
      'user:ann task.answer forbidden',
      'user:admin task.answer pay:refund not_permitted',
      'user:finance permission.grant pay:refund',
      'user:finance task.answer',
      'agent:refunder user:ann permission.use pay:refund',
      'agent:manager user:ann task.accept',
    ]);
    await mesh.api.call('PUT', '/v1/policy', { policy: {} });
  });
});

describe('quotas', () => {
  const put = (quotas: Quota[], api = mesh.api) => api.call('PUT', '/v1/quotas', { quotas });
  const offer = (api: Api, body: RootSpec, key?: string) =>
    api.send<Task & Problem>('POST', '/v1/tasks', { body, headers: { 'idempotency-key': key } });
  const usedBy = async (api: Api) =>
    (await api.get<Page<QuotaUsage>>('/v1/quotas/usage')).items.map(({ used }) => used);
  const atRest = (api: Api, task: Task) =>
    until('the task is at rest', async () => {
      const now = await api.task(task);
      return isAtRest(now.state) && now;
    });

  test('active tasks: of thirty at once, in all partitions, exactly as many are taken as there is room for', async () => {
    expect(
      (await apply('quotas:\n  - { user: "*", active_tasks: 1 }\n  - { user: bea, active_tasks: 5 }')).stdout,
    ).toBe('Applied 2 quotas\n');
    const bea = await apiOf({ user: 'bea' });
    const replies = await Promise.all(range(1, 30).map((n) => offer(bea, { agent: 'asker' }, `key-${n}`)));
    const taken = replies.filter(({ status }) => status === 201).map(({ body }) => body);
    expect(taken).toHaveLength(5);
    expect(replies.find(({ status }) => status === 429)?.body).toMatchObject({
      code: 'quota_exceeded',
      detail: '5 tasks are open, and the quota of the user "bea" has active_tasks at 5',
    });
    expect(await bea.list()).toHaveLength(5);
    const nth = replies.findIndex(({ status }) => status === 201) + 1;
    expect((await offer(bea, { agent: 'asker' }, `key-${nth}`)).body.task_id).toBe(taken[0]?.task_id);
    expect((await offer(await apiOf({ user: 'cai' }), { agent: 'asker' })).status).toBe(201);

    // A root that ends frees its place, and needs one to be taken up again.
    const done = taken[0] as Task;
    await bea.answer(done, 1);
    await bea.settled(done);
    await bea.submit({ agent: 'asker' });
    const rework = await bea.send<Problem>('POST', `/v1/tasks/${done.task_id}/rework`, { body: { reason: 'Again' } });
    expect([rework.body.code, (await bea.task(done)).state]).toEqual(['quota_exceeded', 'completed']);
    expect((await mesh.cli('quotas', '--user', 'bea')).stdout).toMatch(/user bea +- +5 of 5/);
  });

  test('a place is freed whose runtime died before its commit', async () => {
    await put([{ user: 'dan', active_tasks: 1 }]);
    const dan = await apiOf({ user: 'dan' });
    const first = await dan.submit({ agent: 'asker' });
    await dan.move(first, 'cancel');
    await mesh.inRedis((redis) => redis.zadd('handbrain:{ledger:default}:quota:["dan","open"]', 1, 'v'.repeat(26)));
    await dan.submit({ agent: 'asker' });
    expect(await usedBy(dan)).toEqual([{ active_tasks: 1 }]);
  });

  test('rate: a root past it is refused, and one that another quota refuses uses none of it', async () => {
    await put([{ user: 'eve', rate: { limit: 3, per: '30d' }, active_tasks: 2 }]);
    const eve = await apiOf({ user: 'eve' });
    const [first, second] = await Promise.all([eve.submit({ agent: 'asker' }), eve.submit({ agent: 'asker' })]);
    expect((await offer(eve, { agent: 'asker' })).body.detail).toContain('active_tasks');
    await Promise.all([eve.move(first, 'cancel'), eve.move(second, 'cancel')]);
    await eve.submit({ agent: 'asker' });
    const { body, headers } = await offer(eve, { agent: 'asker' });
    expect(body.detail).toContain('is 3 tasks in 30d');
    expect(Number(headers.get('retry-after')) / 86_400).toBeCloseTo(10, 1);
  });

  test('cost: a step that settles past the limit is charged, and halts its root', async () => {
    await put([{ user: 'gus', cost: { limit: 20, per: '100y' } }]);
    const gus = await apiOf({ user: 'gus' });
    const { state, reason } = await atRest(gus, await gus.submit({ agent: 'payer', input: 25 }));
    expect([state, reason?.actual, await usedBy(gus)]).toEqual(['halted', 25, [{ cost: 25 }]]);
  });

  test("cost: a tenant's users together spend no more than the operator allows, and other tenants carry on", async () => {
    const cost = { limit: 50, per: '100y' };
    await put([{ tenant: 'acme', cost }]);
    const tenant = 'acme';
    await mesh.worker(['policies'], {
      token: await tokenOf({
        tenant,
        user: 'fleet',
        role: 'worker',
        agents: ['reader', 'refunder', 'manager', 'asker', 'payer'],
      }),
    });
    const [admin, other] = await Promise.all([
      apiOf({ tenant, user: 'boss', role: 'admin' }),
      apiOf({ tenant, user: 'fay' }),
    ]);
    expect((await admin.send('PUT', '/v1/quotas', { body: { quotas: [{ tenant, cost }] } })).status).toBe(403);
    await put([], admin);

    await other.run({ agent: 'payer', input: 0.1 });
    await other.run({ agent: 'payer', input: 0.2 });
    expect(await usedBy(other)).toEqual([{ cost: 0.3 }]);

    const sent = await Promise.all(range(1, 20).map((n) => (n % 2 ? admin : other).submit({ agent: 'payer' })));
    const tasks = await Promise.all(sent.map((task) => atRest(admin, task)));
    const halted = tasks.filter(({ state }) => state === 'halted');
    expect(halted).toHaveLength(16);
    expect((await Promise.all(sent.map((task) => mesh.marks(task, 'call')))).flat()).toHaveLength(4);
    expect(halted[0]?.reason).toMatchObject({ code: 'quota', limit: 50, actual: 50.3 });
    expect((await mesh.api.run({ agent: 'payer' })).state).toBe('completed');

    const [waiting] = halted as [Task];
    const resume = async () => atRest(admin, await admin.call('POST', `/v1/tasks/${waiting.task_id}/resume`, {}));
    expect((await resume()).state).toBe('halted');
    await put([{ tenant: '*', cost: { ...cost, limit: 60 } }]);
    expect((await resume()).state).toBe('completed');
    expect(await usedBy(admin)).toEqual([{ cost: 50.3 }]);
  });
});

import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { range, type AgentQuery } from '#contracts';
import { createClient, type Client, type Task } from '#sdk';
import { runsOf, TOKEN, type Api } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { CHECKOUT, until } from '../support/up.js';

const mesh = new Mesh({ HANDBRAIN_OFFER_TIMEOUT: '2s', HANDBRAIN_LEASE: '10s' });
let api: Api;
let client: Client;

beforeAll(async () => {
  await mesh.start('basic', 'negotiation');
  api = mesh.api;
  client = createClient({ url: api.url, token: TOKEN });
});
afterAll(() => mesh.remove());

const said = ({ negotiations }: Task) => negotiations.map(({ agent_id, decision }) => `${agent_id}:${decision}`);
const found = async (query: AgentQuery) => (await client.agents(query)).items.map(({ agent_id }) => agent_id);

describe('an offer', () => {
  test.concurrent('is not made past a limit, and the reason lets a leader split the work', async () => {
    const text = '这段文字太长了'.repeat(4);
    const root = await api.run({ capability: 'cutter', input: text });
    const { reason, pieces } = root.output?.result as { reason: unknown; pieces: string[] };
    expect(reason).toMatchObject({ code: 'max_input_tokens', limit: 10, actual: 28 });
    expect([pieces.length, pieces.join('')]).toEqual([3, text]);
    expect(said(await api.child(root, 'whole'))).toEqual(['pocket:unfit', 'tome:unfit']);
    expect(await mesh.marks(root, 'offered')).toEqual([]);

    const long = await api.run({ capability: 'shorten', input: text });
    expect(await mesh.marks(long, 'offered')).toMatchObject([{ detail: 28 }]);
  });

  test.concurrent('is accepted with an estimate', async () => {
    const task = await api.run({ capability: 'oblige', goal: 'accept', priority: 7 });
    expect(task.negotiations).toMatchObject([{ agent_id: 'moody', decision: 'accept', estimate_ms: 7 }]);
    expect(runsOf(task)).toEqual(['initial:submitted']);
  });

  test.concurrent.each([
    ['decline', 'decline', 'Not for strangers'],
    ['hang', 'timeout', 'no answer within 2000 ms'],
    ['throw', 'decline', 'No pen'],
    ['babble', 'decline', 'evaluate must return an answer'],
  ])('that meets "%s" goes to the fallback, and without one is rejected', async (goal, decision, why) => {
    const spec = { capability: 'oblige', goal, scope: 'strangers', stop_conditions: { max_retries: 0 } };
    const [saved, lost] = await Promise.all([api.run({ ...spec, fallback: 'help' }), api.run(spec)]);
    expect(said(saved)).toEqual([`moody:${decision}`, 'helper:accept']);
    expect(saved).toMatchObject({ state: 'completed', runs: [{ agent_id: 'helper' }] });
    const reason = { message: expect.stringContaining(why) };
    expect(lost).toMatchObject({ state: 'rejected', runs: [], reason });
    expect(await api.events(saved)).toContainEqual(
      expect.objectContaining({ type: 'offer.refused', reason: expect.objectContaining(reason) }),
    );
    expect(await mesh.marks(lost, 'aborted')).toHaveLength(goal === 'hang' ? 1 : 0);
  });

  test.concurrent('that needs input asks a person, and is made again', async () => {
    const root = await api.submit({ capability: 'relay', input: { capability: 'oblige', goal: 'ask', input: 'Hi' } });
    const child = await api.reaches(await api.child(root, 'part'), 'input_required');
    expect(child.questions[0]?.question).toBe('"moody" needs "to" to take the task: Into what?');
    await api.answer(child, 'de');
    expect((await api.settled(root)).output?.result).toEqual({ by: 'moody', input: { text: 'Hi', to: 'de' } });
    expect(said(await api.task(child))).toEqual(['moody:needs_input', 'moody:accept']);
  });

  test.concurrent("that needs input asks the delegator's code, which may itself wait", async () => {
    const root = await api.submit({ capability: 'supplier' });
    await api.answer(root, 'zh');
    expect((await api.settled(root)).output?.result).toEqual({ by: 'moody', input: { text: 'Hi', to: 'zh' } });
  });

  test.concurrent.each([4, 100_000])('of %i characters that is taken in part gives both results', async (length) => {
    const [first, second] = ['a', 'b'].map((letter) => letter.repeat(length / 2));
    const input = { capability: 'oblige', goal: 'halve', input: `${first ?? ''}${second ?? ''}` };
    const { output } = await client.run({ capability: 'relay', input });
    expect(output?.result).toEqual([
      { by: 'moody', input: first },
      { by: 'helper', input: second },
    ]);
  });

  test.concurrent("is judged by the agent's own schema where JSON Schema cannot tell", async () => {
    expect((await api.run({ capability: 'count', input: '12' })).output?.result).toMatchObject({ input: 12 });
    expect((await api.run({ capability: 'dial', input: '1-2' })).state).toBe('completed');
    const refused = await api.run({ capability: 'count', input: 'many' });
    expect(refused).toMatchObject({ state: 'rejected', runs: [], reason: { code: 'input_schema' } });
  });
});

describe('the directory', () => {
  test.concurrent('is searched by capability, language, size and environment', async () => {
    const capability = 'shorten';
    expect(await found({ capability })).toEqual(['pocket', 'tome']);
    expect(await found({ capability, language: 'zh-CN' })).toEqual(['pocket']);
    expect(await found({ capability, input_tokens: 11 })).toEqual(['tome']);
    expect(await found({ capability, environment: 'gpu' })).toEqual([]);
    const { stdout } = await mesh.cli('agents', '--capability', capability, '--language', 'en', '--tokens', '50');
    expect(stdout.trim().split('\n').slice(1)).toEqual([expect.stringMatching(/^tome .* shorten \(100 tokens; en\)$/)]);
  });

  test.concurrent('shows live load, sends work to the idle agent, and holds it back for maintenance', async () => {
    const loadOf = async (agent: string) => (await client.agents({ agent })).items[0]?.current_load;
    const first = await api.reaches(await api.submit({ agent: 'left' }), 'running');
    await until('the load shows', async () => (await loadOf('left')) === 0.5);
    const second = await api.reaches(await api.submit({ capability: 'hold' }), 'running');
    expect(second.executor).toBe('right');

    await client.putTeam({ team: { name: 'scouts', leader: 'scout', members: ['left'] } });
    expect((await mesh.cli('agents', 'maintain', 'left', 'New model')).stdout).toMatch(/^left .* maintenance /m);
    const scout = await api.reaches(
      await api.submit({ team: 'scouts', input: { capability: 'hold' } }),
      'input_required',
    );
    const [named, free] = await Promise.all([api.submit({ agent: 'left' }), api.submit({ capability: 'hold' })]);
    expect(named.reason).toEqual({ code: 'agent_maintenance', message: '"left" is in maintenance: New model' });
    expect(free.executor).toBe('right');
    for (const task of [first, second, named, free]) await mesh.open(task);
    for (const task of [first, second, free]) expect((await api.settled(task)).state).toBe('completed');
    await until('the load is gone', async () => (await loadOf('left')) === 0);
    expect((await api.task(named)).runs).toEqual([]);

    await client.resumeAgent('left');
    expect((await api.settled(named)).state).toBe('completed');
    // A run finds only its team's members, and on replay what it found at first.
    await api.answer(scout, true);
    expect((await api.settled(scout)).output?.result).toEqual(['left:maintenance']);
  });

  test.concurrent('audit: sets a declaration against what was seen', async () => {
    const translate = (input: object, language = 'de') =>
      api.run({ capability: 'translate', input, language, stop_conditions: { max_retries: 0 } });
    const good = { text: 'Hallo', max_length: 5 };
    const [done] = await Promise.all([translate(good), translate({ ...good, text: '' }), translate({ text: 1 })]);
    await Promise.all([translate(good, 'fr'), translate(good, 'es')]);
    await api.settled(await api.move(done, 'rework', { reason: 'Again' }));

    const { items, refusals } = await client.auditAgents({ agent: 'translator' });
    const counts = {
      runs: 3,
      submitted: 2,
      failed: 1,
      reworked: 1,
      unfit: 3,
      input_violations: 1,
      output_violations: 1,
    };
    expect(items).toMatchObject([
      { declared: { avg_latency_ms: 1 }, observed: { ...counts, avg_latency_ms: expect.any(Number) } },
    ]);
    expect(refusals.map(({ code, count }) => [code, count])).toEqual([
      ['supported_languages', 2],
      ['input_schema', 1],
    ]);
    const { stdout } = await mesh.cli('agents', 'audit', 'translator');
    expect(stdout).toMatch(/1 of its 3 runs broke its own output schema[^]*2 x supported_languages: translator/);
    const [listing] = (await client.agents({ agent: 'translator' })).items;
    expect(listing?.capabilities).toMatchObject([{ current_load: 0.25, availability: 'online' }]);
  });
});

test('versions: an operator rolls back, sees what still needs the bad one, and moves it', async () => {
  const environment = 'versions';
  const serve = (AGENT_VERSION: string) => mesh.worker(['basic', 'workers'], { environment, env: { AGENT_VERSION } });
  const evolving = (input?: object) => api.submit({ capability: 'evolving', input, environment });
  await serve('1');
  const bad = await serve('2');
  const waiting = await api.reaches(await evolving({ capability: 'asker' }), 'waiting');
  await client.suspendChannel({ session_id: 'held' });
  const queued = await api.submit({ capability: 'evolving', environment, session_id: 'held' });

  expect((await mesh.cli('agents', 'rollback', 'evolving')).stdout).toMatch(
    /^2 .* no .* 1\n1 .* yes .* 0\n.*need version 2/ms,
  );
  await client.resumeChannel({ session_id: 'held' });
  for (const task of [queued, await evolving()]) expect((await api.settled(task)).output?.result).toBe('1');
  expect((await client.list({ agent: 'evolving', agent_version: '2' })).items).toMatchObject([
    { task_id: waiting.task_id },
  ]);
  await bad.stop();
  await expect(client.forgetVersion('evolving', '2')).rejects.toThrow(`${waiting.task_id} still needs version 2`);

  expect((await mesh.cli('agents', 'move', 'evolving', '2')).stdout).toBe('Moved 1 run off version 2\n');
  expect((await client.forgetVersion('evolving', '2')).items).toMatchObject([{ version: '1', current: true }]);
  await api.answer(await api.child(waiting, 'part'), 1);
  const done = await api.settled(waiting);
  expect([done.output?.result, ...runsOf(done)]).toEqual(['1', 'initial:canceled', 'reassign:submitted']);
  expect(await mesh.marks(waiting, 'step')).toHaveLength(1);
});

test('changed code under the same version: the later declaration holds, and a waiting task says why', async () => {
  const environment = 'mixed';
  const old = await mesh.worker(['whereabouts'], { environment });
  const changed = await mesh.worker(['whereabouts'], { environment, env: { EXTRA_CAPABILITY: 'extra' } });
  await until('the old one warns', () => old.process.stderr.includes('Give changed code a new version'));
  const tasks = await Promise.all(range(1, 40).map(() => api.run({ capability: 'extra', environment })));
  expect(new Set(tasks.flatMap((task) => [task.output?.result, ...runsOf(task)]))).toEqual(
    new Set([changed.pid, 'initial:submitted']),
  );
  await changed.stop();
  await until('the old declaration holds again', async () => (await found({ capability: 'extra' })).length === 0);

  await client.suspendChannel({ session_id: 'stuck' });
  const task = await api.submit({ capability: 'locator', environment, session_id: 'stuck' });
  const says = (code?: string) =>
    until(`its reason is ${code ?? 'gone'}`, async () => (await api.task(task)).reason?.code === code);
  await client.maintainAgent('locator');
  await says('agent_maintenance');
  await client.resumeAgent('locator');
  await says(undefined);
  await old.stop();
  await says('agent_offline');
});

test('roll: 100 workers register at once, half are replaced, and one that is killed expires', async () => {
  const environment = 'roll';
  const fixture = (name: string) => join(CHECKOUT, 'test/fixtures/mesh', name);
  const workers = async () => (await client.agents({ environment })).items[0]?.workers ?? 0;
  const locate = () => api.run({ capability: 'locator', environment });
  const env = { HANDBRAIN_NATS_URL: mesh.nats.server.url };
  const fleet = mesh.project.launch([fixture('whereabouts.mjs'), environment, '99'], env, [
    process.execPath,
    fixture('fleet.mjs'),
  ]);
  const [doomed] = await Promise.all([mesh.worker(['whereabouts'], { environment }), fleet.ready()]);
  expect(await workers()).toBe(100);

  process.kill(fleet.pid, 'SIGUSR2');
  const seen: number[] = [];
  await until('half are replaced', async () => {
    seen.push(await workers());
    expect((await locate()).state).toBe('completed');
    return fleet.stdout.includes('replaced 50');
  });
  expect([Math.min(...seen) >= 100, await workers()]).toEqual([true, 100]);

  await doomed.stop('SIGKILL');
  await until('it has expired', async () => (await workers()) === 99);
  const tasks = await Promise.all(range(1, 120).map(locate));
  expect(new Set(tasks.flatMap((task) => [task.output?.result, ...runsOf(task)]))).toEqual(
    new Set([fleet.pid, 'initial:submitted']),
  );
});

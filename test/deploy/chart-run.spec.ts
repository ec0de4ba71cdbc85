import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import which from 'which';
import { createClient, type Client } from '#sdk';
import { findServers, startRedis } from '#servers';
import { Prometheus } from '../support/prometheus.js';
import { CHECKOUT, until } from '../support/up.js';
import { HELM } from './helm.js';
import { Kubernetes } from './kubernetes.js';
import { Container, freePort, Machine, stepsUnder } from './machine.js';

const SERVICES = ['gateway', 'runtime', 'registry', 'state'].map((name) => `handbrain-${name}`);
const [CHAT, JOBS] = ['handbrain-worker-chat', 'handbrain-worker-jobs'];
const AGENTS = ['job.a+', 'job-b'];
const VALUES = {
  // Longer than any wait here, so that only its name can give a runtime its partitions back.
  defaults: { env: { HANDBRAIN_LEASE: '10m' } },
  workers: {
    jobs: {
      files: [join(CHECKOUT, 'test/deploy/jobs.mjs')],
      tokenSecret: 'jobs-token',
      environment: 'night',
      concurrency: 2,
      graceSeconds: 120,
      env: { JOBS_VERSION: 1 },
      scaling: { agents: AGENTS },
    },
  },
};

const installed = HELM && which.sync('prometheus', { nothrow: true });

/** Without the programs it is skipped, but never in CI. */
(installed || process.env.CI ? describe : describe.skip)("the chart's pods, as processes", () => {
  let machine: Machine;
  let cluster: Kubernetes;
  let nats: Container;
  let prometheus: Prometheus;
  let client: Client;
  let tasks: string[];

  const probes = (names: string[], probe: 'livenessProbe' | 'readinessProbe') =>
    Promise.all(names.map((name) => cluster.passes(name, probe)));
  const submit = (agent: string, input: string) =>
    client.submit({ agent, input, environment: 'night', capability: 'job' });
  const states = async () =>
    (await Promise.all(tasks.map((id) => client.get(id))))
      .map(({ state }) => state)
      .sort()
      .join();
  const queryOf = (pool: string) =>
    cluster.manifests.find(({ kind, metadata }) => kind === 'ScaledObject' && metadata.name === pool)?.spec.triggers[0]
      .metadata.query ?? '';
  const answer = async (query: string) => (await prometheus.query(query)).map(({ value }) => value[1]).join();
  const asksFor = (slots: number, pool = JOBS) =>
    until(`${pool} is asked for ${slots}`, async () => (await answer(queryOf(pool))) === String(slots));

  beforeAll(async () => {
    machine = await Machine.create();
    cluster = new Kubernetes(machine, VALUES);
    await machine.standIn('helm', cluster.helm);
    await machine.standIn('kubectl', cluster.kubectl);
  });
  afterAll(() => machine.remove());

  test("the doc's steps run a task, though NATS comes last", async () => {
    const [secrets, install, use] = stepsUnder('Kubernetes');
    const redis = await startRedis({
      program: (await findServers()).redis,
      dir: machine.path('redis'),
      password: 'of the tests',
    });
    const port = await freePort();
    cluster.servers['nats.nats:4222'] = `127.0.0.1:${port}`;
    await machine.shell(secrets, { REDIS_URL: redis.url });

    const installing = machine.shell(install);
    await Promise.race([
      installing,
      until(
        'all are live',
        async () => cluster.pods.size === 4 && (await probes(SERVICES, 'livenessProbe')).every(Boolean),
      ),
    ]);
    expect(await probes(SERVICES, 'readinessProbe')).toEqual([false, false, false, false]);
    const flags = [
      '--config',
      'nats.conf',
      '--jetstream',
      '--store_dir',
      machine.path('nats'),
      '--addr',
      '127.0.0.1',
      '--port',
      port,
    ];
    nats = new Container(machine, ['nats-server', ...flags], {}, cluster.servers).start();
    await installing;
    for (const name of SERVICES) await cluster.ready(name);

    const target = cluster.pod('handbrain-runtime').here('127.0.0.1:9464');
    const [output, started] = await Promise.all([
      machine.shell(use),
      Prometheus.start(machine.project, target, 'unused', { namespace: 'default' }),
    ]);
    expect(output).toContain('Your editor is Vim.');
    prometheus = started;
    client = createClient({
      url: cluster.pod('handbrain-gateway').here('http://127.0.0.1:7400'),
      token: cluster.secrets.get('handbrain')?.HANDBRAIN_TOKEN,
    });
  });

  test('a pool whose agents have never registered is asked for one worker, and then for none', async () => {
    await expect(submit('job-b', 'early')).rejects.toMatchObject({ code: 'unknown_agent' });
    await asksFor(1);
    cluster.secrets.set('jobs-token', {
      token: (await client.createToken({ user: 'jobs', role: 'worker', agents: AGENTS })).token,
    });
    await cluster.ready(JOBS);
    await asksFor(0);
    expect(await cluster.pod(JOBS).stop()).toBe(0);
  });

  test('a mesh that is not scraped gives no answer, which KEDA does not take for 0', async () => {
    expect(await prometheus.query(queryOf(JOBS).replaceAll('namespace="default"', 'namespace="other"'))).toEqual([]);
  });

  test('a pool with no worker is asked for the slots of its busiest agent, and no other pool is', async () => {
    const submitted = [
      submit('job.a+', 'first'),
      submit('job.a+', 'last'),
      submit('job.a+', 'first'),
      submit('job-b', 'first'),
    ];
    tasks = (await Promise.all(submitted)).map(({ task_id }) => task_id);
    await asksFor(3);
    await asksFor(0, CHAT);
  });

  test('a newer version takes what waited, and is wanted for as long as a turn runs', async () => {
    cluster.pod(JOBS).env.JOBS_VERSION = '2';
    cluster.pod(JOBS).start();
    await machine.project.write('first', '');
    await until('one turn is left', async () => (await states()) === 'completed,completed,completed,running');
    const onlyRunning = 'sum(handbrain_runnable_turns) == 0 and sum(handbrain_slots_in_use) == 1';
    expect(await until('Prometheus has that', () => answer(`${queryOf(JOBS)} and on () (${onlyRunning})`))).toBe('1');
  });

  test('a worker that gets SIGTERM is live and not ready, and ends its turn', async () => {
    const exited = cluster.pod(JOBS).stop();
    await until('it is not ready', async () => !(await cluster.passes(JOBS, 'readinessProbe')));
    expect(await cluster.passes(JOBS, 'livenessProbe')).toBe(true);
    await machine.project.write('last', '');
    expect(await exited).toBe(0);
    expect(await client.get(tasks[1] ?? '')).toMatchObject({ state: 'completed', runs: [{ outcome: 'submitted' }] });
    await asksFor(0);
  });

  test('a gateway stays ready without a runtime, which has its partitions back when it restarts', async () => {
    const runtime = cluster.pod('handbrain-runtime');
    await runtime.stop('SIGKILL');
    expect(await cluster.passes('handbrain-gateway', 'readinessProbe')).toBe(true);
    runtime.start();
    expect(await client.run({ capability: 'chat', input: 'Hello. '.repeat(50_000) })).toMatchObject({
      state: 'completed',
    });
    expect(await readdir(machine.path('volumes/artifacts'))).toHaveLength(1);
  });

  test('all stay live without NATS, and stop cleanly even so', async () => {
    const all = [...SERVICES, CHAT];
    await nats.stop();
    await until(
      'only the gateway is ready',
      async () => (await probes(all, 'readinessProbe')).join() === 'true,false,false,false,false',
    );
    expect(await probes(all, 'livenessProbe')).toEqual(all.map(() => true));
    expect(await Promise.all(all.map((name) => cluster.pod(name).stop()))).toEqual(all.map(() => 0));
  });
});

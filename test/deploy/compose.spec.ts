import { appendFile, readdir, readFile, stat } from 'node:fs/promises';
import { parseEnv } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { NATS_SERVICES } from '#contracts/nats';
import { createClient } from '#sdk';
import { longTest } from '../support/long.js';
import { until } from '../support/up.js';
import { COMPOSE, Docker, isNear, type Config, type Service } from './docker.js';
import { Machine, outputOf, stepsUnder } from './machine.js';

/** Without the program it is skipped, but never in CI. */
(COMPOSE || process.env.CI ? describe : describe.skip)('docker-compose.yml', () => {
  let machine: Machine;
  let docker: Docker;
  let config: Config;
  const text = (name: string) => readFile(machine.path(name), 'utf8');
  const service = (name: string) => config.services[name] as Service;
  const near = (name: string) =>
    Object.keys(config.services).filter((other) => other !== name && isNear(service(name), service(other)));
  const client = async () =>
    createClient({
      url: docker.first('gateway').here('http://127.0.0.1:7400'),
      token: parseEnv(await text('.env')).ADMIN_TOKEN,
    });

  beforeAll(async () => {
    machine = await Machine.create();
    docker = new Docker(machine);
    await machine.standIn('docker', docker.call);
    // Longer than any wait here, so that only its name can give a runtime its partitions back.
    await machine.project.write(
      'docker-compose.override.yml',
      'services: { runtime: { environment: { HANDBRAIN_LEASE: 10m } } }',
    );
  });
  afterAll(() => machine.remove());

  test('has no default for a secret', async () => {
    const refusal = String(await docker.config().catch((error: unknown) => error));
    const secrets = ['ADMIN_TOKEN', 'REDIS_PASSWORD', 'GRAFANA_PASSWORD', 'GRAFANA_SECRET_KEY', 'STATE_NATS_URL'];
    for (const name of secrets) expect(refusal).toContain(`${name} is missing a value: run deploy/up.sh`);
  });

  test("the doc's steps run a task, and scale the workers", async () => {
    await machine.project.write('.env', 'MINE=with no line end');
    const output = await machine.shell(stepsUnder('Docker Compose')[0], { HANDBRAIN_TOKEN: 'of another mesh' });
    expect(output).toContain('Your editor is Vim.');
    expect((await (await client()).agents()).items).toMatchObject([{ agent_id: 'chat', workers: 2 }]);

    const { MINE, ...secrets } = parseEnv(await text('.env'));
    expect(MINE).toBe('with no line end');
    expect(Object.values(secrets).filter((secret = '') => secret.length < 32 || output.includes(secret))).toEqual([]);
    for (const name of ['.env', 'nats.conf']) expect((await stat(machine.path(name))).mode & 0o777).toBe(0o600);
    config = await docker.config({ COMPOSE_PROFILES: 'metrics' });
  });

  test('gives each service its own login and a worker none, and only state Redis', () => {
    const users = [...NATS_SERVICES, 'worker'].map(
      (name) => new URL(service(name).environment?.HANDBRAIN_NATS_URL ?? '').username,
    );
    expect(users).toEqual([...NATS_SERVICES, '']);
    expect(near('redis')).toEqual(['state']);
    expect(near('worker')).toEqual(['nats', 'prometheus']);
    const online = Object.keys(config.services).filter((name) =>
      Object.keys(service(name).networks).some((one) => !config.networks[one]?.internal),
    );
    expect(online).toEqual(['gateway', 'grafana', 'nats', 'prometheus', 'worker']);
    const published = Object.values(config.services).flatMap(({ ports = [] }) => ports);
    expect(published.map(({ host_ip, published }) => `${host_ip}:${published}`)).toEqual([
      '127.0.0.1:7400',
      '127.0.0.1:3000',
    ]);
  });

  test('pins its images, and asks nothing that an engine would refuse', async () => {
    for (const { image, read_only, configs, volumes = [] } of Object.values(config.services)) {
      expect(image).toMatch(/^handbrain$|:v?\d+\.\d+\.\d+/);
      expect(read_only && configs).toBeFalsy();
      // In place of a missing file, it would mount an empty folder.
      for (const { type, source } of volumes) if (type === 'bind') expect((await stat(source)).isFile()).toBe(true);
    }
    const { stop_grace_period = '', environment } = service('worker');
    expect(parseInt(stop_grace_period) - parseInt(environment?.HANDBRAIN_GRACE ?? '')).toBe(15);
  });

  test('lets Prometheus find each process, and only Grafana ask it', async () => {
    const { scrape_configs } = parse(await text('deploy/prometheus.yml')) as {
      scrape_configs: { dns_sd_configs: { names: string[]; port: number }[] }[];
    };
    const { names = [], port } = scrape_configs[0]?.dns_sd_configs[0] ?? {};
    expect(names.toSorted()).toEqual(near('prometheus').filter((name) => service(name).image === 'handbrain'));
    expect(names).toHaveLength(5);
    for (const name of names) {
      expect(service(name).environment?.HANDBRAIN_METRICS_HOST).toBe('0.0.0.0');
      for (const container of docker.running.get(name) ?? []) {
        const scrape = await fetch(container.here(`http://127.0.0.1:${port}/metrics`));
        expect(await scrape.text()).toContain(`handbrain_dependency_up{component="${name}"`);
      }
    }

    const { datasources } = parse(config.configs['grafana-source']?.content ?? '') as {
      datasources: { url: string }[];
    };
    const { host, hostname } = new URL(datasources[0]?.url ?? '');
    expect(service('prometheus').command).toContain(`--web.listen-address=${host}`);
    expect(service('prometheus').networks).toEqual({ brain: {}, hands: {}, charts: { aliases: [hostname] } });
    expect(Object.keys(config.services).filter((name) => 'charts' in service(name).networks)).toEqual([
      'grafana',
      'prometheus',
    ]);
    const { providers } = parse(config.configs['grafana-dashboards']?.content ?? '') as {
      providers: { options: { path: string } }[];
    };
    expect(service('grafana').volumes?.[0]).toMatchObject({
      source: machine.path('deploy/grafana.json'),
      target: `${providers[0]?.options.path}/handbrain.json`,
    });
  });

  longTest('up.sh keeps the secrets when it is run again, and gives NATS a changed configuration', async () => {
    const before = await Promise.all(['.env', 'nats.conf'].map(text));
    const nats = docker.first('nats');
    await appendFile(machine.path('nats.conf'), '# Of an earlier version\n');
    await machine.shell('deploy/up.sh');
    expect(await Promise.all(['.env', 'nats.conf'].map(text))).toEqual(before);
    expect(docker.first('nats')).not.toBe(nats);
  });

  longTest(
    'a runtime that is killed has its partitions back when it restarts, and artifacts go to their volume',
    async () => {
      const runtime = docker.first('runtime');
      await runtime.stop('SIGKILL');
      expect(await docker.isHealthy(runtime, service('runtime'))).toBe(false);
      await runtime.start().process.ready();
      const task = await (await client()).run({ capability: 'chat', input: 'Hello. '.repeat(50_000) });
      expect(task.state).toBe('completed');
      expect(await readdir(machine.path('volumes/artifacts'))).toHaveLength(1);
    },
  );

  longTest("a backup needs only state's environment", async () => {
    const backup = docker.first('state').exec(['handbrain', 'backup', 'mesh.backup.gz', '--json']);
    const { chunks } = JSON.parse(await outputOf(backup)) as { chunks: number };
    expect(chunks).toBeGreaterThan(0);
  });

  test('a process without Redis is not healthy, and all stop cleanly on SIGTERM', async () => {
    const redis = docker.first('redis');
    await redis.stop();
    await until('state is not healthy', async () => !(await docker.isHealthy(docker.first('state'), service('state'))));
    redis.start();
    await until('state is healthy', () => docker.isHealthy(docker.first('state'), service('state')));

    for (const name of ['worker', 'gateway', 'runtime', 'registry', 'state', 'redis', 'nats']) {
      expect([...docker.running.keys()].filter((other) => service(other).depends_on?.[name])).toEqual([]);
      expect(new Set(await docker.stop(name))).toEqual(new Set([0]));
    }
  });
});

import { once } from 'node:events';
import { rm, stat } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { openChannels } from 'handbrain/channels';
import { subjects } from '#contracts';
import { createClient, type Client } from '#sdk';
import { findServers, startNats, startRedis } from '#servers';
import { Peer } from '../support/peer.js';
import { Project, until } from '../support/up.js';

const AGENT = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
const note = (line) => appendFileSync('notes', line + '\\n');
export default {
  agent_id: 'clerk',
  capabilities: [
    { name: 'echo', run: (input) => (console.log('agents may print'), { result: input }) },
    { name: 'login', run: () => (note(process.env.HANDBRAIN_NATS_URL), { result: process.env.HANDBRAIN_TOKEN ?? null }) },
    { name: 'crash', run: (_, ctx) => (ctx.run.number === 1 ? process.exit(7) : { result: 'survived' }) },
    {
      name: 'pay',
      async run(_, ctx) {
        const receipt = await ctx.step('charge', () => (note('charged'), 'receipt'));
        await ctx.step('ship', async () => {
          note('shipping');
          while (!existsSync('go')) await delay(20);
        });
        return { result: receipt };
      },
    },
  ],
};`;

let project: Project;
let agent: string;

beforeEach(async () => {
  project = await Project.create();
  agent = await project.write('agent.mjs', AGENT);
});

afterEach(() => project.remove());

const noted = (line: string) => until(`"${line}" is noted`, async () => (await project.lines('notes')).includes(line));

async function expectWork(client: Client): Promise<void> {
  const task = await client.submit({ capability: 'echo', input: { text: 'hi' } }, { wait: '60s' });
  expect(task).toMatchObject({ state: 'completed', output: { result: { text: 'hi' } } });
}

async function expectRefusal(args: string[], cause: RegExp | string, env = {}): Promise<void> {
  const refused = project.launch(args, env);
  expect(await refused.exited).toBe(1);
  expect(refused.stderr).toMatch(cause);
  expect(refused.stdout).toBe('');
}

describe('up', () => {
  it('gives its agents a login that cannot call state, and the operator one that creates channels', async () => {
    const { client, nats_url } = await project.up([agent], { HANDBRAIN_TOKEN: 'the token of the shell' });
    const task = await client.submit({ capability: 'login' }, { wait: '60s' });
    expect(task).toMatchObject({ state: 'completed', output: { result: null } });
    const [url = ''] = await project.lines('notes');
    const peer = await Peer.withUrl(url);
    const own = subjects.registry(peer.name, 'register');
    expect(await peer.allowed('publish', subjects.state('mesh'), '$JS.API.INFO', own)).toEqual([own]);
    await peer.nats.close();

    const orders = await openChannels({ servers: nats_url, name: 'orders' });
    await orders.send('key', 'sent');
    expect((await orders.read('key')[Symbol.asyncIterator]().next()).value).toMatchObject({ data: 'sent' });
    await orders.close();
  });

  it('is ready only once its agents and teams take work, and says how to reach it', async () => {
    const team = await project.write('office.yaml', 'team: { leader: clerk }');
    const adapter = await project.write('cat.yaml', 'agent_id: cat\ncapabilities: [{ name: cat }]\ncommand: [cat]');
    const { client, url, token, pids, process: up } = await project.up([team, agent, adapter]);

    expect((await fetch(`${url}/readyz`)).status).toBe(200);
    expect((await client.agents()).items.map(({ agent_id }) => agent_id).sort()).toEqual(['cat', 'clerk']);
    const task = await client.submit({ team: 'office', capability: 'echo', input: {} }, { wait: '60s' });
    expect(task).toMatchObject({ state: 'completed', team: 'office' });
    await until('the agent has printed', () => up.stderr.includes('agents may print'));
    expect(up.stdout).toBe(`ready http://127.0.0.1:${new URL(url).port}\n`);
    const code = await until('it has printed its link', () => up.stderr.split(`${url}/#code=`)[1]?.split(' ')[0]);
    const signIn = await fetch(`${url}/v1/sign-in`, { method: 'POST', body: JSON.stringify({ code }) });
    expect(await signIn.json()).toMatchObject({ user: 'admin', role: 'admin' });
    expect(up.stderr).not.toContain(token);

    expect((await stat(join(project.dir, '.handbrain/connection.json'))).mode & 0o777).toBe(0o600);
    const processes = await project.processes();
    expect(processes.map(({ pid }) => pid)).toEqual(expect.arrayContaining([pids.nats, pids.redis]));
    for (const server of ['nats', 'redis']) {
      const [secret] = /(?<=")\w{48}/.exec((await project.lines(`.handbrain/${server}/server.conf`)).join()) ?? [''];
      expect(processes.filter(({ command }) => command.includes(secret))).toEqual([]);
    }
  });

  it('refuses a data folder that is in use, and leaves its owner alone', async () => {
    const { client, pids, process: owner } = await project.up([agent]);
    await expectRefusal(['up', '--port', '0'], `is in use by another "handbrain up" (pid ${owner.pid})`);
    await expectWork(client);
    expect((await project.connection()).pids).toEqual(pids);
  });

  it('names a port that is busy, or is not a port', async () => {
    const holder = createServer().listen(0, '127.0.0.1').unref();
    await once(holder, 'listening');
    const { port } = holder.address() as AddressInfo;
    await expectRefusal(['up', '--port', String(port)], `Port ${port} is in use`).finally(() => holder.close());
    await expectRefusal(['up', '--port', '70000'], 'from 0 to 65535');
  });

  it.each([
    ['throws.mjs', 'throw new Error("no key")', /throws\.mjs: no key/],
    ['exits.mjs', 'process.exit(3)', /exit code 3.*exits\.mjs/],
    ['team.yaml', 'team: { leeder: clerk }', /team\.yaml.*unknown field "leeder"/],
  ])('fails with the cause when %s is bad, and leaves no process', async (name, text, cause) => {
    await expectRefusal(['up', agent, await project.write(name, text), '--port', '0'], cause);
    expect(await project.processes()).toEqual([]);
  });
});

describe('up, when a child dies,', () => {
  it.each(['nats', 'redis'] as const)('restarts %s on its port and data', async (server) => {
    const { client, pids, nats_url } = await project.up([agent]);
    const { task_id } = await client.submit({ capability: 'pay' });
    await noted('shipping');

    process.kill(pids[server], 'SIGKILL');
    await until('the new pid is published', async () => (await project.connection()).pids[server] !== pids[server]);
    const now = await project.connection();
    expect(now.nats_url).toBe(nats_url);
    expect((await project.processes()).map(({ pid }) => pid)).toContain(now.pids[server]);
    await project.write('go', '');
    expect((await client.get(task_id, { wait: '60s' })).state).toBe('completed');
  });

  it('restarts a worker that agent code has killed', async () => {
    const { client } = await project.up([agent]);
    const task = await client.submit({ capability: 'crash' }, { wait: '60s' });
    expect(task.runs.map(({ outcome }) => outcome)).toEqual(['lost', 'submitted']);
  });
});

describe('up, when told to stop,', () => {
  it.each(['SIGINT', 'SIGTERM', 'SIGHUP'])('leaves no process after %s to its whole group', async (signal) => {
    const { process: up } = await project.up([agent]);
    process.kill(-up.pid, signal);
    expect(await up.exited).toBe(0);
    expect(await project.processes()).toEqual([]);
    expect(up.stderr).toMatch(/Dashboard: .*\n$/);
  });

  it('hands back a running turn while the services are still there to hear it', async () => {
    const first = await project.up([agent], { HANDBRAIN_GRACE: '100ms' });
    const { task_id } = await first.client.submit({ capability: 'pay' });
    await noted('shipping');
    process.kill(-first.process.pid, 'SIGINT');
    await first.process.exited;

    await project.write('go', '');
    const task = await (await project.up([agent])).client.get(task_id, { wait: '60s' });
    expect(task.runs.map(({ outcome }) => outcome)).toEqual(['submitted']);
  });

  it('leaves no process if it was still starting', async () => {
    const slow = await project.write('slow.mjs', `${AGENT}; note('loading'); await delay(600_000);`);
    const up = project.launch(['up', slow, '--port', '0']);
    await noted('loading');
    process.kill(-up.pid, 'SIGINT');
    expect(await up.exited).toBe(0);
    expect(await project.processes()).toEqual([]);
    expect(up.stdout).toBe('');
  });

  it('leaves no process if agent code has stopped listening', async () => {
    const stuck = await project.write('stuck.mjs', AGENT.replace('await delay(20)', ''));
    const { client, process: up } = await project.up([stuck], { HANDBRAIN_GRACE: '100ms' });
    await client.submit({ capability: 'pay' });
    await noted('shipping');
    process.kill(up.pid, 'SIGTERM');
    expect(await up.exited).toBe(0);
    expect(await project.processes()).toEqual([]);
  });
});

describe('up, after kill -9,', () => {
  it.each(['up alone', 'everything'])('of %s loses no task and repeats no stored step', async (victim) => {
    const first = await project.up([agent]);
    const submit = () => first.client.submit({ capability: 'pay' }, { idempotency_key: 'order-1' });
    const { task_id } = await submit();
    await noted('shipping');

    if (victim === 'everything') await project.killAll();
    else process.kill(first.process.pid, 'SIGKILL');
    await until('the worker has gone', async () =>
      (await project.processes()).every((p) => !p.command.includes(agent)),
    );
    expect(await project.processes()).toHaveLength(victim === 'everything' ? 0 : 2);

    await project.write('go', '');
    const second = await project.up([agent]);
    expect(second).toMatchObject({ url: first.url, token: first.token, nats_url: first.nats_url });
    expect((await submit()).task_id).toBe(task_id);
    expect(await first.client.get(task_id, { wait: '60s' })).toMatchObject({ output: { result: 'receipt' } });
    expect(await project.lines('notes')).toEqual(['charged', 'shipping', 'shipping']);

    process.kill(second.process.pid, 'SIGTERM');
    await second.process.exited;
    expect(await project.processes()).toEqual([]);
  });

  it('spares a program that has since got the pid of one of its servers', async () => {
    const { url, token, nats_url } = await project.up();
    await project.killAll();
    const bystander = await startRedis({ program: (await findServers()).redis, dir: join(project.dir, 'other') });
    const pids = { nats: bystander.pid, redis: bystander.pid };
    await project.write('.handbrain/connection.json', JSON.stringify({ url, token, nats_url, pids }));
    await project.up();
    expect((await project.processes()).map(({ pid }) => pid)).toContain(bystander.pid);
  });

  it("finishes its tasks though the broker's folder is gone", async () => {
    const { client } = await project.up([agent]);
    const { task_id } = await client.submit({ capability: 'pay' });
    await project.killAll();
    await rm(join(project.dir, '.handbrain/nats'), { recursive: true });
    await project.write('go', '');
    expect((await (await project.up([agent])).client.get(task_id, { wait: '60s' })).state).toBe('completed');
  });
});

describe('worker', () => {
  it('finds the mesh by its folder, outlives a restart of it, and drains on SIGTERM', async () => {
    const first = await project.up();
    const worker = project.launch(['worker', agent, '--data', '.handbrain']);
    expect(await worker.ready()).toBe('ready');
    process.kill(first.process.pid, 'SIGTERM');
    await first.process.exited;

    const { client } = await project.up();
    const { task_id } = await client.submit({ capability: 'pay' });
    await noted('shipping');
    process.kill(worker.pid, 'SIGTERM');
    await project.write('go', '');
    expect(await worker.exited).toBe(0);
    expect((await client.get(task_id, { wait: '60s' })).state).toBe('completed');
  });

  it('says what is missing or wrong', async () => {
    await expectRefusal(['worker', agent], 'No mesh found');
    await expectRefusal(['worker', agent, '--concurrency', '0'], 'whole number from 1');
  });
});

describe('serve', () => {
  it('makes a mesh of separate processes, each of which exits 0 on SIGTERM', async () => {
    const programs = await findServers();
    const nats = await startNats({ program: programs.nats, dir: join(project.dir, 'nats') });
    const redis = await startRedis({ program: programs.redis, dir: join(project.dir, 'redis') });
    const env = { HANDBRAIN_NATS_URL: nats.url };
    const token = 'a-token-for-this-test';
    const gateway = project.launch(['serve', 'gateway', '--port', '0'], { ...env, HANDBRAIN_TOKEN: token });
    const others = [
      project.launch(['worker', agent, '--environment', 'gpu'], env),
      project.launch(['serve', 'runtime'], env),
      project.launch(['serve', 'registry'], env),
      project.launch(['serve', 'state'], { ...env, HANDBRAIN_REDIS_URL: redis.url }),
    ];
    for (const other of others) expect(await other.ready()).toBe('ready');
    const client = createClient({ url: (await gateway.ready()).replace('ready ', ''), token });
    const task = await client.submit({ capability: 'echo', input: {}, environment: 'gpu' }, { wait: '60s' });
    expect(task.state).toBe('completed');

    for (const { pid, exited } of [gateway, ...others]) {
      process.kill(pid, 'SIGTERM');
      expect(await exited).toBe(0);
    }
  });

  it('says what is missing or wrong', async () => {
    await expectRefusal(['serve', 'runtime'], 'HANDBRAIN_NATS_URL: must be set');
    await expectRefusal(['serve', 'state', '--port', '1'], '--port is for the gateway');
  });
});

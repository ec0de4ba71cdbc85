import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { ADMIN, range, sessionKey, subjects, type AgentListing, type Page } from '#contracts';
import { Api, sessionPath, TOKEN } from '../support/api.js';
import { IS_LONG } from '../support/long.js';
import { Mesh } from '../support/mesh.js';
import { is } from '../support/stream.js';
import { CHECKOUT, until } from '../support/up.js';

// These take a minute each, mostly waiting, so each has its own mesh and they run side by side.

const sideBySide = IS_LONG ? test.concurrent : test.skip;
const LONG = 300_000;
const MEGABYTE = 2 ** 20;
const meshes: Mesh[] = [];

afterAll(() => Promise.all(meshes.map((mesh) => mesh.remove())));

async function meshWith(...fixtures: string[]) {
  const mesh = new Mesh();
  meshes.push(mesh);
  await mesh.start(...fixtures);
  return mesh;
}

/** Resolves at the response's first bytes, and reads no further. It is much cheaper than `fetch`. */
async function request({ url }: Api, line: string, body = ''): Promise<{ socket: Socket; status: number }> {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  const headers = `Host: x\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Type: application/json`;
  socket.write(`${line} HTTP/1.1\r\n${headers}\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  const [head] = (await once(socket, 'data')) as [Buffer];
  return { socket: socket.pause(), status: Number(head.toString().split(' ')[1]) };
}

async function inLanes(count: number, lanes: number, job: (n: number) => Promise<unknown>) {
  let next = 0;
  const lane = async () => {
    while (next < count) await job(next++);
  };
  await Promise.all(range(1, lanes).map(lane));
}

sideBySide(
  'outage: after NATS was down for 60 s, watches, discovery and dispatch recover with no restart',
  async () => {
    const mesh = await meshWith('basic');
    const { api } = mesh;
    const running = await api.submit({ capability: 'gated', session_id: 'watched' });
    await mesh.marked(running, 'started');
    const watch = await api.stream(`${sessionPath('watched')}/events`);
    const status = async (path: string) => (await api.send('GET', path)).status;

    await mesh.nats.stop('SIGKILL');
    await until('it is not ready', async () => (await status('/readyz')) === 503);
    await mesh.open(running);
    for (const end = Date.now() + 60_000; Date.now() < end;) {
      expect([await status('/healthz'), await status('/readyz')]).toEqual([200, 503]);
      await delay(1000);
    }
    await mesh.nats.start();
    await mesh.ready();

    await watch.through(is(running, 'task.completed'));
    await mesh.worker(['pacing']);
    const { items } = await api.get<Page<AgentListing>>('/v1/agents');
    expect(items.filter(({ availability }) => availability === 'online').map(({ agent_id }) => agent_id)).toEqual(
      expect.arrayContaining(['gated', 'says']),
    );
    const fresh = await api.submit({ agent: 'says', input: 'back', session_id: 'watched' });
    expect(await watch.through(is(fresh, 'task.completed'))).toContainEqual(expect.objectContaining({ text: 'BACK' }));
    await watch.close();
  },
  LONG,
);

sideBySide(
  'leak: 10,000 subscriptions come and go, and a reader stops reading, and the gateway holds no more than before',
  async () => {
    const mesh = await meshWith('basic', 'pacing');
    await mesh.gateway.stop();
    const NODE_OPTIONS = `--expose-gc --import ${join(CHECKOUT, 'test/fixtures/mesh/weigh.mjs')}`;
    const { api, pid } = await mesh.serve('gateway', { NODE_OPTIONS });
    const weigh = async () => {
      const { length } = await mesh.project.lines('weights');
      process.kill(pid, 'SIGUSR2');
      return Number(await until('it is weighed', async () => (await mesh.project.lines('weights'))[length]));
    };
    const watch = async (session: string) => {
      const { socket, status } = await request(api, `GET ${sessionPath(session)}/events`);
      expect(status).toBe(200);
      return socket;
    };
    const churn = (name: string, count: number) =>
      inLanes(count, 32, async (n) => (await watch(`${name}-${n}`)).resetAndDestroy());
    const consumers = () => mesh.inNats(async (manager) => (await manager.getAccountInfo()).consumers);
    /** The broker answers at once for a subject that nobody listens to. */
    const listened = (sessions: string[]) =>
      mesh.inNats(async (_, nats) => {
        const ask = (session: string) =>
          nats
            .request(subjects.events(sessionKey(ADMIN.tenant, session), 'milestone'), '{"events":[]}', {
              timeout: 3000,
            })
            .then(
              () => true,
              (error: unknown) => (error as Error).name === 'TimeoutError',
            );
        return (await Promise.all(sessions.map(ask))).filter(Boolean).length;
      });

    await api.run({ agent: 'flood', input: 20 });
    await churn('warm', 1000);
    const before = { heap: await weigh(), consumers: await consumers() };

    const slow = await watch('slow');
    await churn('session', 10_000);
    const sessions = range(0, 9999).map((n) => `session-${n}`);
    await until('only the open one is subscribed', async () => (await listened([...sessions, 'slow'])) === 1);
    // A leak of 200 B for each subscription would show.
    expect((await weigh()) - before.heap).toBeLessThan(2 * MEGABYTE);

    await api.run({ agent: 'flood', input: 600, session_id: 'slow' });
    // Of 60 MB that it was sent.
    expect((await weigh()) - before.heap).toBeLessThan(10 * MEGABYTE);
    expect(await consumers()).toBe(before.consumers);
    slow.resetAndDestroy();
    await until('its buffers are freed', async () => (await weigh()) - before.heap < 2.5 * MEGABYTE);
  },
  LONG,
);

sideBySide(
  "one user's 20,000 queued tasks delay another's single task by a few turns",
  async () => {
    const mesh = await meshWith();
    const { api } = mesh;
    await mesh.worker(['pacing'], { concurrency: 1 });
    const task = (name: string) => ({ agent: 'noted', input: { log: 'fair', name, gate: 'fair.go' } });
    await inLanes(20_000, 200, async () => {
      const { socket, status } = await request(api, 'POST /v1/tasks', JSON.stringify(task('flood')));
      socket.resetAndDestroy();
      expect(status).toBe(201);
    });
    const { token } = await api.call<{ token: string }>('POST', '/v1/tokens', { user: 'modest' });
    const single = await new Api(api.url, token).submit(task('single'));
    await mesh.project.write('fair.go', '');
    await api.settled(single);

    const starts = (await mesh.project.lines('fair.log')).filter((line) => line.startsWith('+'));
    // One was running, one was in the work queue, and one may have been next in turn.
    expect(starts.slice(0, 4)).toContain('+single');
    await mesh.project.killAll();
  },
  LONG,
);

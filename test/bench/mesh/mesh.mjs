import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { Redis } from 'ioredis';
import handbrain, { handlers } from '../contestants/handbrain.mjs';
import { withPrograms } from '../harness/programs.mjs';

/** Runs a job on a new `handbrain up` with one worker, and lets it look into Redis and the broker. */
export function withMesh(options, interrupted, job) {
  return withPrograms('Handbrain', interrupted, async (programs, dir) => {
    const system = await handbrain.start({
      agents: handlers('mesh'),
      slots: options.concurrency,
      ...options,
      dir,
      programs,
    });
    const { url, headers, data } = system;
    const identity = JSON.parse(await readFile(join(data, 'identity.json'), 'utf8'));
    const login = { user: 'handbrain', pass: identity.nats.password };
    const nats = await connect({ servers: `127.0.0.1:${identity.nats.port}`, ...login });
    const redis = new Redis({ host: '127.0.0.1', ...identity.redis });
    const { signal } = programs;

    async function send(method, path, body, token = headers.authorization.split(' ')[1], accept = '*/*') {
      signal.throwIfAborted();
      const response = await fetch(url + path, {
        method,
        headers: { ...(body && headers), authorization: `Bearer ${token}`, accept },
        body: JSON.stringify(body),
      });
      if (!response.ok) throw new Error(`${method} ${path}: HTTP ${response.status} ${await response.text()}`);
      return response;
    }

    const call = async (...request) => (await send(...request)).json();

    /** The sum of a counter's series, or of those with a label such as `outcome="lost"`. */
    async function count(name, label = '') {
      const lines = (await (await send('GET', '/metrics')).text()).split('\n');
      const series = lines.filter((line) => line.startsWith(`${name}{`) && line.includes(label));
      return sum(series.map((line) => Number(line.split(' ').at(-1))));
    }

    /** One wrong answer fails the benchmark. */
    async function run(task, token) {
      const { state, output, reason } = await call('POST', '/v1/tasks?wait=4m', task, token);
      if (output?.result !== task.input) throw new Error(`A task is ${state}: ${JSON.stringify(reason ?? output)}`);
    }

    const redisBytes = async () => Number(/^used_memory:(\d+)/m.exec(await redis.info('memory'))[1]);
    const broker = await jetstreamManager(nats);

    /** But for the inbox's log of leases, which grows and is compacted whatever the load. */
    async function messages() {
      const streams = await broker.streams.list().next();
      return sum(streams.map(({ config, state }) => (config.name.startsWith('STATE_') ? 0 : state.messages)));
    }

    /** How many tasks are in a state. */
    const listed = async (state) =>
      sum(
        await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map((p) => redis.zcard(`handbrain:{${p}}:index:${state}:default`))),
      );

    async function folders() {
      const top = join(data, 'artifacts');
      const tenants = await readdir(top).catch(() => []);
      return (await Promise.all(tenants.map((tenant) => readdir(join(top, tenant))))).flat().length;
    }

    try {
      const inside = { redis, redisBytes, nats, broker, messages, folders, listed };
      return await job({ ...system, dir, signal, programs, send, call, run, count, ...inside });
    } finally {
      redis.disconnect();
      await nats.close();
    }
  });
}

/** Calls `job` with each number below `count`, so many at a time. */
export async function repeat(count, atOnce, job) {
  let next = 0;
  const caller = async () => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, caller));
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);

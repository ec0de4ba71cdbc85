import { setTimeout as delay } from 'node:timers/promises';
import { meterCpu } from '../harness/cpu.mjs';
import { residentBytes } from '../harness/memory.mjs';
import { print } from '../harness/report.mjs';
import { median } from '../harness/statistics.mjs';
import { repeat, sum } from './mesh.mjs';

const IN_FLIGHT = 64;
const WARM_UP_TASKS = 3000;
const PROBES = 300;
const STEP = 2000;
const WINDOWS = 12;

const ordinary = { capability: 'echo', input: 1 };

async function latency({ run }) {
  const times = [];
  await repeat(PROBES, 1, async () => {
    const sent = performance.now();
    await run(ordinary);
    times.push(performance.now() - sent);
  });
  return median(times);
}

/** In windows, to tell a standing cost from one that is paid once, such as collecting the load's garbage. */
async function cpuPerSecond({ pids, signal }, seconds) {
  const windows = [];
  while (windows.length < WINDOWS) {
    const cpuPer = meterCpu(pids);
    await delay((seconds * 1000) / WINDOWS, undefined, { signal });
    windows.push(sum(Object.values(cpuPer((seconds * 1000) / WINDOWS))));
  }
  console.error(`CPU in ms a second, window by window: ${windows.map(Math.round).join(' ')}`);
  return windows;
}

async function observe(mesh, { warmup, idle }) {
  const { pids, broker, signal } = mesh;
  await delay(warmup * 1000, undefined, { signal });
  const cpu = await cpuPerSecond(mesh, idle);

  const { items: agents } = await mesh.call('GET', '/v1/agents');
  const streams = await broker.streams.list().next();
  const consumers = (await Promise.all(streams.map(({ config }) => broker.consumers.list(config.name).next()))).flat();
  return {
    'Slots in use': sum(agents.map(({ current_load, slots }) => Math.round(current_load * slots))),
    'Messages in the broker': await mesh.messages(),
    'Of them unacknowledged': sum(consumers.map(({ num_ack_pending }) => num_ack_pending)),
    Consumers: consumers.length,
    'CPU, ms a second: median window': Math.round(median(cpu)),
    '  Mean': Math.round(sum(cpu) / WINDOWS),
    'Services and worker, resident MiB': Math.round((residentBytes(pids.up) + residentBytes(pids.worker)) / 2 ** 20),
    'p50 of one ordinary task, ms': (await latency(mesh)).toFixed(1),
  };
}

/** In steps, so that the tasks that have not started are never more than a user's channel takes. */
async function fill({ call, listed, programs }, tasks) {
  for (let made = 0; made < tasks;) {
    const count = Math.min(STEP, tasks - made);
    await repeat(count, IN_FLIGHT, (nth) => call('POST', '/v1/tasks', { capability: nth % 2 ? 'asker' : 'sleeper' }));
    made += count;
    await programs.until('all wait', async () => (await listed('input_required')) + (await listed('waiting')) === made);
  }
}

export async function measure(mesh, options) {
  await repeat(WARM_UP_TASKS, IN_FLIGHT, () => mesh.run(ordinary));
  const empty = await observe(mesh, options);
  const [before, began] = [await mesh.redisBytes(), performance.now()];
  await fill(mesh, options.tasks);
  const [after, filledIn] = [await mesh.redisBytes(), (performance.now() - began) / 1000];
  const full = await observe(mesh, options);

  console.log(`\n${options.tasks} waiting tasks, half on a question and half asleep, made in ${filledIn.toFixed(0)} s`);
  const columns = (...cells) => cells.map((cell) => String(cell).padStart(10)).join('');
  print('', columns('None', options.tasks));
  for (const label of Object.keys(empty)) print(label, columns(empty[label], full[label]));
  print('Redis per task, bytes', columns('', Math.round((after - before) / options.tasks)));
}

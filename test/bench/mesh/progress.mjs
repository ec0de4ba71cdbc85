import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { now } from '../harness/clock.mjs';
import { meterCpu } from '../harness/cpu.mjs';
import { interleave } from '../harness/interleave.mjs';
import { openReader } from '../harness/reader.mjs';
import { describeCpu, print, summary } from '../harness/report.mjs';
import { percentile } from '../harness/statistics.mjs';
import { repeat } from './mesh.mjs';

/** Events a second, for each reader. */
const RATES = [20, 50];
/** For each task to start, before the first one talks. */
const STARTING_MS = 3;
const SETTLING_SECONDS = 2;
const AT_ONCE = 50;
const CATCHING_UP_SECONDS = 180;

/** Each session has one task that talks throughout, and so holds a slot. */
export const cases = ({ cases, readers }) =>
  cases.progress.map((name) => (name === 'shared' ? 1 : readers)).map((sessions) => ({ sessions, slots: sessions }));

async function sample(mesh, { readers, sessions, rate, warmup, seconds }) {
  const over = new AbortController();
  const signal = AbortSignal.any([mesh.signal, over.signal]);
  setMaxListeners(0, signal);
  const ids = Array.from({ length: sessions }, () => randomUUID());
  const streams = [];
  const latencies = [];
  let [from, until, read] = [Infinity, Infinity, 0];
  const hear = (due) => {
    const time = now();
    // By when it was due, or the late ones would be left out.
    if (due >= from) latencies.push(time - due);
    if (time >= from && time < until) read += 1;
  };

  /** Gives how many texts each has emitted. They take turns evenly, as agents that know nothing of each other would. */
  async function talk() {
    const tasks = [];
    await repeat(sessions, AT_ONCE, async (nth) => {
      const input = { first: from - 1000 * (warmup - nth / sessions / rate), every: 1000 / rate, until };
      tasks[nth] = await mesh.call('POST', '/v1/tasks', { capability: 'talker', session_id: ids[nth], input });
    });
    await Promise.all(streams.map(({ ended }) => ended));
    await repeat(
      sessions,
      AT_ONCE,
      async (nth) => (tasks[nth] = await mesh.call('GET', `/v1/tasks/${tasks[nth].task_id}`)),
    );
    return tasks.map(({ output }) => output.result);
  }

  async function meter() {
    await delay(from - now(), undefined, { signal });
    const cpuPer = meterCpu({ ...mesh.pids, load: process.pid });
    await delay(until - now(), undefined, { signal });
    return cpuPer(read);
  }

  const late = setTimeout(() => over.abort(), 1000 * (warmup + seconds + CATCHING_UP_SECONDS));
  try {
    await repeat(
      readers,
      AT_ONCE,
      async (nth) => (streams[nth] = await openReader(mesh, ids[nth % sessions], signal, hear)),
    );
    from = now() + STARTING_MS * sessions + 1000 * warmup;
    until = from + 1000 * seconds;
    const [emitted, cpu] = await Promise.all([talk(), meter()]);
    const heard = await Promise.all(streams.map(({ ended }) => ended));
    if (heard.some((count, nth) => count !== emitted[nth % sessions])) throw new Error('A reader missed output');
    return { delivered: read / seconds, p50: percentile(latencies, 50), p99: percentile(latencies, 99), cpu };
  } finally {
    clearTimeout(late);
    over.abort();
  }
}

export async function measure(mesh, options) {
  const { readers, sessions, runs } = options;
  await sample(mesh, { ...options, rate: RATES[0], seconds: 1 });
  const samples = await interleave(runs, RATES, (rate) => sample(mesh, { ...options, rate, warmup: SETTLING_SECONDS }));

  console.log(`\nProgress output to ${readers} readers, ${readers / sessions} on each session (medians)`);
  for (const [nth, rate] of RATES.entries()) {
    const figure = (what, digits, unit) =>
      summary(
        samples[nth].map((one) => one[what]),
        digits,
        unit,
      );
    print(
      `${rate * readers} events/s offered`,
      `${figure('delivered', 0, 'events/s read')}, ${describeCpu(samples[nth], 'event')}`,
    );
    print('  From due until read', `p50 ${figure('p50', 1, 'ms')}, p99 ${figure('p99', 1, 'ms')}`);
  }
}

import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { residentBytes } from '../harness/memory.mjs';
import { print } from '../harness/report.mjs';
import { median } from '../harness/statistics.mjs';

const SAMPLES = 20;
/** A session runs one tree at a time, so each gets a share of only so much of the rate. */
const RATE_PER_SESSION = 100;
const MAX_IN_FLIGHT = 2000;
const MIB = 2 ** 20;

export const settings = ({ retention }) => ({
  HANDBRAIN_RETENTION: `${retention}s`,
  HANDBRAIN_AUDIT_RETENTION: `${retention}s`,
});

/** One in five is in a session that never ends, and one in nineteen uses all that a task can leave behind. */
const taskOf = (nth, rate) => ({
  capability: nth % 19 === 0 ? 'thorough' : 'echo',
  input: String(nth).padEnd(200, '.'),
  session_id: nth % 5 === 0 ? `chat-${(nth / 5) % Math.ceil(rate / RATE_PER_SESSION)}` : undefined,
  sign_off: 'auto',
});

/** Keeps to the rate whatever the answers take, as a caller that waited would hide growth by slowing down. */
async function load({ run, signal }, { rate, duration }) {
  const began = performance.now();
  const inFlight = new Set();
  const failed = new AbortController();
  for (let sent = 0; sent < rate * duration; await delay(10, undefined, { signal })) {
    failed.signal.throwIfAborted();
    if (inFlight.size > MAX_IN_FLIGHT) throw new Error(`The mesh does not keep up with --rate ${rate}`);
    while (sent < rate * Math.min(duration, (performance.now() - began) / 1000)) {
      const task = run(taskOf(sent++, rate)).then(
        () => inFlight.delete(task),
        (error) => failed.abort(error),
      );
      inFlight.add(task);
    }
  }
  await Promise.all(inFlight);
  failed.signal.throwIfAborted();
}

async function census({ redis, redisBytes, messages, pids, dir }) {
  const top = join(dir, '.handbrain/artifacts');
  const tenants = await readdir(top).catch(() => []);
  return {
    'Redis MiB': (await redisBytes()) / MIB,
    Keys: await redis.dbsize(),
    Messages: await messages(),
    Folders: (await Promise.all(tenants.map((tenant) => readdir(join(top, tenant))))).flat().length,
    ...Object.fromEntries(Object.entries(pids).map(([name, pid]) => [`${name} RSS`, residentBytes(pid) / MIB])),
  };
}

const row = (label, cells) => print(label, cells.map((cell) => cell.padStart(11)).join(''));
const figures = (values) => values.map((value) => value.toFixed(Number.isInteger(value) ? 0 : 2));

export async function measure(mesh, options) {
  const { rate, duration, retention } = options;
  const samples = [];
  const show = async (label) => {
    const sample = Object.values(await census(mesh));
    row(label, figures(sample));
    return sample;
  };
  async function watch() {
    const began = performance.now();
    for (let nth = 1; nth <= SAMPLES; nth++) {
      const seconds = (nth * duration) / SAMPLES;
      await delay(began + seconds * 1000 - performance.now(), undefined, { signal: mesh.signal });
      samples.push(await show(`${seconds} s`));
    }
  }

  console.log(`\n${rate} tasks a second for ${duration} s, each kept for ${retention} s (RSS in MiB)`);
  const names = Object.keys(await census(mesh));
  row('', names);
  await show('Before');
  await Promise.all([load(mesh, options), watch()]);
  const quarter = (nth, column) =>
    median(samples.slice(((nth - 1) * SAMPLES) / 4, (nth * SAMPLES) / 4).map((sample) => sample[column]));
  row('Last quarter over the third', figures(names.map((_, column) => quarter(4, column) / quarter(3, column))));
  // The last tree's time, then a sweep of the broker and one of the artifacts.
  await delay((1.5 * retention + 5) * 1000, undefined, { signal: mesh.signal });
  await show('After the load');
}

import { setTimeout as delay } from 'node:timers/promises';
import { MIB, residents } from '../harness/memory.mjs';
import { atIntervals, atRate } from '../harness/pace.mjs';
import { printRow } from '../harness/report.mjs';
import { median } from '../harness/statistics.mjs';

const SAMPLES = 20;
/** A session runs one tree at a time, so each gets a share of only so much of the rate. */
const RATE_PER_SESSION = 100;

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

export async function census({ redis, redisBytes, messages, folders, pids }) {
  return {
    'Redis MiB': (await redisBytes()) / MIB,
    Keys: await redis.dbsize(),
    Messages: await messages(),
    Folders: await folders(),
    ...residents(pids),
  };
}

export async function measure(mesh, { rate, duration, retention }) {
  const { signal } = mesh;
  const samples = [];
  const show = async (label) => {
    const sample = Object.values(await census(mesh));
    printRow(label, sample);
    return sample;
  };

  console.log(`\n${rate} tasks a second for ${duration} s, each kept for ${retention} s (RSS in MiB)`);
  const names = Object.keys(await census(mesh));
  printRow('', names);
  await show('Before');
  await Promise.all([
    atRate({ rate, duration, signal }, (nth) => mesh.run(taskOf(nth, rate))),
    atIntervals({ count: SAMPLES, duration, signal }, async (seconds) => samples.push(await show(`${seconds} s`))),
  ]);
  const quarter = (nth, column) =>
    median(samples.slice(((nth - 1) * SAMPLES) / 4, (nth * SAMPLES) / 4).map((sample) => sample[column]));
  const ratios = names.map((_, column) => quarter(4, column) / quarter(3, column));
  printRow('4th/3rd quarter', ratios);
  // The last tree's time, then a sweep of the broker and one of the artifacts.
  await delay((1.5 * retention + 5) * 1000, undefined, { signal });
  await show('After the load');
}

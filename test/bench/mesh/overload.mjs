import { setTimeout as delay } from 'node:timers/promises';
import { prepareFlood, requestOf } from '../harness/flood.mjs';
import { drive } from '../harness/load.mjs';
import { heaps, MIB, residents, WITH_SCALES } from '../harness/memory.mjs';
import { atIntervals } from '../harness/pace.mjs';
import { print, printRow } from '../harness/report.mjs';
import { median, percentile } from '../harness/statistics.mjs';
import { repeat } from './mesh.mjs';
import { assertAllFinished, Tally } from './tally.mjs';

const TIMES = 10;
const AFTERWARDS = 0.2;
const SAMPLES = 10;
const LONGEST_RECOVERY = 3600;

const BOTTLENECKS = {
  workers: ({ backlog }) => ({
    capability: 'slow',
    concurrency: 16,
    env: { ...WITH_SCALES, HANDBRAIN_RUNTIME_CAPACITY: String(backlog) },
  }),
  services: () => ({ capability: 'echo', env: WITH_SCALES }),
};

/** Each gets a mesh of its own. */
export const cases = (options) =>
  options.cases.overload.map((name) => {
    const [bottleneck, users] = name.split('-');
    return { name, users: Number(users), ...BOTTLENECKS[bottleneck](options) };
  });

/** Tasks a second, with callers that wait for their results. */
async function capacityOf({ operation, pids, signal }, { capability, warmup, seconds }) {
  return (await drive(operation(capability), { pids, inFlight: 256, warmup, seconds, signal })).rate;
}

const tokenOf = async ({ call }, user) => (await call('POST', '/v1/tokens', { user })).token;

/** Another user, who asks for one task a second and waits for it. Gives the milliseconds, or null for a refusal. */
async function bystander(mesh, token, { capability, overload }) {
  const times = [];
  await atIntervals({ count: overload, duration: overload, signal: mesh.signal }, () => {
    const sent = performance.now();
    const refused = (error) => (error.message.includes('HTTP 429') ? null : Promise.reject(error));
    times.push(mesh.run({ capability, input: 1 }, token).then(() => performance.now() - sent, refused));
    times.at(-1).catch(() => undefined);
  });
  return Promise.all(times);
}

export async function measure(mesh, options) {
  const { name, users, capability, overload } = options;
  const { signal } = mesh;
  const requests = [];
  await repeat(users, 8, async (nth) => {
    const task = { capability, input: ''.padEnd(200, '.') };
    requests.push(requestOf('/v1/tasks', await tokenOf(mesh, `user-${nth}`), task));
  });
  const other = await tokenOf(mesh, 'bystander');
  const capacity = await capacityOf(mesh, options);
  const tally = new Tally(mesh);
  const flood = await prepareFlood(mesh, requests, TIMES * capacity, tally.hear);

  console.log(`\n${name}: it serves ${capacity.toFixed(0)} tasks a second, and gets ${TIMES} times that`);
  const census = async () => ({
    ...(await tally.interval()),
    'Redis MiB': (await mesh.redisBytes()) / MIB,
    ...residents(mesh.pids),
  });
  const show = async (label) => printRow(label, Object.values(await census()), 11);
  const weights = [await heaps(mesh)];
  printRow('', Object.keys(await census()), 11);
  await show('Before');

  const end = performance.now() + overload * 1000;
  const [times] = await Promise.all([
    bystander(mesh, other, options),
    flood(() => performance.now() > end),
    atIntervals({ count: SAMPLES, duration: overload, signal }, async (seconds) => {
      await show(`${seconds} s`);
      if (seconds === overload / 2 || seconds === overload) weights.push(await heaps(mesh));
    }),
  ]);
  const during = tally.close();

  let recovered;
  const trickle = await prepareFlood(mesh, requests, AFTERWARDS * capacity, tally.hear);
  async function recover() {
    for (let second = 1; (await tally.unfinished()) > capacity / 2; second++) {
      if (second > LONGEST_RECOVERY) throw new Error('It does not recover');
      await delay(1000, undefined, { signal });
      if (second % 30 === 0) await show(`+${second} s`);
    }
    const drained = performance.now();
    await show('Drained');
    await delay(5000, undefined, { signal });
    await show('5 s later');
    return drained;
  }
  const [drained] = await Promise.all([recover().finally(() => (recovered = true)), trickle(() => recovered)]);
  weights.push(await heaps(mesh));
  const after = tally.close();

  const served = times.filter((time) => time !== null);
  const since = (time) => `${(Math.max(0, time - end) / 1000).toFixed(1)} s`;
  console.log();
  print('Answers under overload', JSON.stringify(during.statuses));
  print('Really offered', `${(during.sent / overload / capacity).toFixed(1)} times what it serves`);
  print("Another user's tasks", `${served.length} of ${times.length} served`);
  print('  Until the result, ms', `p50 ${median(served).toFixed(0)}, p90 ${percentile(served, 90)?.toFixed(0)}`);
  print(`Answers at ${AFTERWARDS} of what it serves`, JSON.stringify(after.statuses));
  print('Last refusal, after the drop', since(tally.lastRefusal));
  print('Backlog gone, after the drop', since(drained));
  for (const heap of Object.keys(weights[0]))
    print(
      `${heap}, MiB`,
      `${weights.map((weight) => weight[heap].toFixed(0)).join(', ')} (before, halfway, end, after)`,
    );
  print('Runs that were lost', await mesh.count('handbrain_runs_total', 'outcome="lost"'));
  print('Acknowledged, and all completed', await assertAllFinished(mesh, tally));
}

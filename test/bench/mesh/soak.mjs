import { readdirSync } from 'node:fs';
import { meterCpu } from '../harness/cpu.mjs';
import { heaps, WITH_SCALES } from '../harness/memory.mjs';
import { atIntervals, atRate } from '../harness/pace.mjs';
import { print, printRow } from '../harness/report.mjs';
import { median, slope } from '../harness/statistics.mjs';
import { sum } from './mesh.mjs';
import * as steady from './steady.mjs';
import { addTeams, visit } from './visits.mjs';

const SAMPLES = 60;

export const settings = (options) => ({ ...steady.settings(options), ...WITH_SCALES });

async function census(mesh) {
  const { nats, broker, pids } = mesh;
  const streams = await broker.streams.list().next();
  // NATS tells any account about its own connections.
  const { connections } = (await nats.request('$SYS.REQ.ACCOUNT.PING.CONNZ')).json().data;
  return {
    ...(await heaps(mesh)),
    ...(await steady.census(mesh)),
    Subjects: sum(streams.map(({ state }) => state.num_subjects ?? 0)),
    Consumers: sum(streams.map(({ state }) => state.consumer_count)),
    Subscriptions: sum(connections.map(({ subscriptions }) => subscriptions)),
    Descriptors: sum(Object.values(pids).map((pid) => readdirSync(`/proc/${pid}/fd`).length)),
  };
}

/** The first quarter is left out, as code is compiled and caches fill in it. */
function printTrends(samples) {
  const late = samples.slice(SAMPLES / 4);
  const minutes = late.map(({ seconds }) => seconds / 60);
  console.log(`\nFrom minute ${minutes.at(-1) / 4} on, with the medians of each third`);
  printRow('', ['First', 'Second', 'Third', 'Lowest', 'Highest', 'Per minute']);
  for (const name of Object.keys(late[0].figures)) {
    const values = late.map(({ figures }) => figures[name]);
    const thirds = [0, 1, 2].map((nth) => median(values.slice((nth * SAMPLES) / 4, ((nth + 1) * SAMPLES) / 4)));
    printRow(name, [...thirds, Math.min(...values), Math.max(...values), slope(minutes, values).toFixed(3)]);
  }
}

export async function measure(mesh, { minutes, visitors, retention }) {
  const { signal, pids } = mesh;
  const duration = minutes * 60;
  const samples = [];
  await addTeams(mesh);
  console.log(`\n${visitors} new users a second for ${minutes} minutes, trees kept for ${retention} s (sizes in MiB)`);
  printRow('', Object.keys(await census(mesh)), 14);
  const cpuPer = meterCpu(pids);
  await Promise.all([
    atRate({ rate: visitors, duration, signal }, (nth) => visit(mesh, nth)),
    atIntervals({ count: SAMPLES, duration, signal }, async (seconds) => {
      samples.push({ seconds, figures: await census(mesh) });
      printRow(`${seconds} s`, Object.values(samples.at(-1).figures), 14);
    }),
  ]);
  printTrends(samples);
  console.log();
  print('Users', visitors * duration);
  print('Tasks', await mesh.count('handbrain_tasks_created_total'));
  print('CPU, % of a core', sum(Object.values(cpuPer(duration * 10_000))).toFixed(0));
}

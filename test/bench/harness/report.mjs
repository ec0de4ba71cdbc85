import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { median } from './statistics.mjs';

export const spread = (values, digits) =>
  `${Math.min(...values).toFixed(digits)} to ${Math.max(...values).toFixed(digits)}`;

export const print = (label, figure) => console.log(`  ${label.padEnd(34)}${figure}`);

export function printMachine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(
    `${availableParallelism()} cores of ${cpus()[0].model}, ${memory}, load average ${loadavg()[0].toFixed(1)}`,
  );
  console.log(`Linux ${release()}, Node ${process.versions.node}`);
}

export function printSetup(contestants, options) {
  printMachine();
  for (const contestant of contestants) console.log(`${contestant.name} ${contestant.describe(options)}`);
  console.log(`Runs: ${options.runs}, each workload for ${options.seconds} s after ${options.warmup} s of warm-up\n`);
}

/** The load generator is shown, but is no part of a contestant's total. */
function describeCpu(samples) {
  const { load, ...own } = Object.fromEntries(
    Object.keys(samples[0].cpu).map((name) => [name, Math.round(median(samples.map(({ cpu }) => cpu[name])))]),
  );
  const total = Object.values(own).reduce((sum, used) => sum + used);
  const parts = Object.entries(own).map(([name, used]) => `${name} ${used}`);
  return `${total} µs CPU per task = ${parts.join(' + ')}; load generator ${load}`;
}

export function printResults(workload, contestants, samples) {
  const { title, unit, digits, better } = workload;
  const rows = contestants.map((contestant) => {
    const own = samples.filter((sample) => sample.workload === workload && sample.contestant === contestant);
    return { name: contestant.name, values: own.map(({ value }) => value), cpu: describeCpu(own) };
  });

  console.log(`\n${title} (medians; ${better} is better)`);
  for (const { name, values, cpu } of rows) {
    const figure = `${median(values).toFixed(digits).padStart(7)} ${unit} (${spread(values, digits)})`;
    console.log(`  ${name.padEnd(10)}${figure.padEnd(34)} ${cpu}`);
  }
  const [first, ...peers] = rows;
  for (const peer of peers) {
    const ratio = (median(first.values) / median(peer.values)).toFixed(2);
    const byRun = first.values.map((value, run) => value / peer.values[run]);
    console.log(`  ${first.name} is ${ratio} × ${peer.name} (${spread(byRun, 2)}, run by run)`);
  }
}

/** A line of a table. Fractions get two digits. */
export function printRow(label, cells, width = 13) {
  const text = (cell) => (typeof cell === 'number' && !Number.isInteger(cell) ? cell.toFixed(2) : String(cell));
  console.log(`  ${label.padEnd(16)}${cells.map((cell) => text(cell).padStart(width)).join('')}`);
}

import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { median } from './statistics.mjs';

export const spread = (values, digits) =>
  `${Math.min(...values).toFixed(digits)} to ${Math.max(...values).toFixed(digits)}`;

/** The median, and then the lowest and the highest. */
export const summary = (values, digits, unit) =>
  `${median(values).toFixed(digits)} ${unit} (${spread(values, digits)})`;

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
export function describeCpu(samples, per = 'task') {
  const { load, ...own } = Object.fromEntries(
    Object.keys(samples[0].cpu).map((name) => [name, Math.round(median(samples.map(({ cpu }) => cpu[name])))]),
  );
  const total = Object.values(own).reduce((sum, used) => sum + used);
  const parts = Object.entries(own).map(([name, used]) => `${name} ${used}`);
  return `${total} µs CPU per ${per} = ${parts.join(' + ')}; load generator ${load}`;
}

/** Each row is a contestant with its `samples`, and is compared with those of its `rivals` that ran. */
export function printResults({ title, unit, per, digits, better }, rows) {
  const valuesOf = ({ samples }) => samples.map(({ value }) => value);
  console.log(`\n${title} (medians; ${better} is better)`);
  for (const row of rows) {
    const figure = summary(valuesOf(row), digits, unit);
    console.log(`  ${row.name.padEnd(11)}${figure.padEnd(31)} ${describeCpu(row.samples, per)}`);
  }
  for (const row of rows) {
    for (const rival of rows.filter(({ name }) => row.rivals?.includes(name))) {
      const [own, other] = [row, rival].map(valuesOf);
      const ratio = (median(own) / median(other)).toFixed(2);
      const byRun = own.map((value, run) => value / other[run]);
      console.log(`  ${row.name} is ${ratio} × ${rival.name} (${spread(byRun, 2)}, run by run)`);
    }
  }
}

/** A line of a table. Fractions get two digits. */
export function printRow(label, cells, width = 13) {
  const text = (cell) => (typeof cell === 'number' && !Number.isInteger(cell) ? cell.toFixed(2) : String(cell));
  console.log(`  ${label.padEnd(16)}${cells.map((cell) => text(cell).padStart(width)).join('')}`);
}

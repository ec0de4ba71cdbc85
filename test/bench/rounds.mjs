// Runs every workload on every contestant. Started by bench.mjs, inside the network namespace.
import { loadavg } from 'node:os';
import { withPrograms } from './harness/programs.mjs';
import { printResults, printSetup } from './harness/report.mjs';
import durableTask from './workloads/durable-task.mjs';
import oneAtATime from './workloads/one-at-a-time.mjs';

// The heavy load comes first, as one task at a time would take minutes to warm the JIT.
const workloads = [durableTask, oneAtATime];

const options = JSON.parse(process.argv[2]);
const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort(new Error('Interrupted')));

/** Each run starts afresh and has the machine to itself, so nobody pays for another's compaction or idle work. */
function runOnce(contestant, run) {
  return withPrograms(contestant.name, stopping.signal, async (programs, dir) => {
    const system = await contestant.start({ ...options, dir, programs });
    const samples = [];
    for (const workload of workloads) {
      const sample = await workload.measure(system, { ...options, signal: programs.signal });
      samples.push({ ...sample, contestant, workload });
      console.error(
        `Run ${run}/${options.runs}, ${contestant.name}: ${sample.value.toFixed(workload.digits)} ${workload.unit}` +
          ` (load average ${loadavg()[0].toFixed(1)})`,
      );
    }
    return samples;
  });
}

try {
  const contestants = await Promise.all(
    options.contestants.map(async (name) => (await import(`./contestants/${name}.mjs`)).default),
  );
  printSetup(contestants, options);
  const samples = [];
  for (let run = 1; run <= options.runs; run++) {
    for (const contestant of run % 2 ? contestants : contestants.toReversed()) {
      samples.push(...(await runOnce(contestant, run)));
    }
  }
  for (const workload of workloads) printResults(workload, contestants, samples);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}

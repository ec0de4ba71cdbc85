import { loadavg } from 'node:os';
import { interleave } from './interleave.mjs';
import { withPrograms } from './programs.mjs';
import { printResults } from './report.mjs';

/** Each run starts afresh and has the machine to itself, so nobody pays for another's compaction or idle work. */
export async function contest(contestants, workloads, options, interrupted) {
  const samples = await interleave(options.runs, contestants, (contestant, run) =>
    withPrograms(contestant.name, interrupted, async (programs, dir) => {
      const system = await contestant.start({ ...options, dir, programs });
      const byWorkload = new Map();
      for (const workload of workloads) {
        const sample = await workload.measure(system, { ...options, signal: programs.signal });
        byWorkload.set(workload, sample);
        console.error(
          `Run ${run}/${options.runs}, ${contestant.name}: ${sample.value.toFixed(workload.digits)} ${workload.unit}` +
            ` (load average ${loadavg()[0].toFixed(1)})`,
        );
      }
      return byWorkload;
    }),
  );
  for (const workload of workloads) {
    const rowOf = (contestant, nth) => ({ ...contestant, samples: samples[nth].map((run) => run.get(workload)) });
    printResults(workload, contestants.map(rowOf));
  }
}

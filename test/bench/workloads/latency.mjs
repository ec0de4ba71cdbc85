import { drive } from '../harness/load.mjs';
import { median } from '../harness/statistics.mjs';

export default {
  title: 'p50 of one task at a time',
  unit: 'ms',
  digits: 2,
  better: 'lower',
  async measure({ task, pids }, options) {
    // The heavy loads before it have had the code compiled.
    const warmup = Math.min(options.warmup, 3);
    const { latencies, cpu } = await drive(task, { ...options, warmup, pids, inFlight: 1 });
    return { value: median(latencies), cpu };
  },
};

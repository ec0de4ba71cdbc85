import { drive } from '../harness/load.mjs';
import { median } from '../harness/statistics.mjs';

export default {
  title: 'p50 of one task at a time',
  unit: 'ms',
  digits: 2,
  better: 'lower',
  async measure(system, options) {
    const { latencies, cpu } = await drive(system, system.echo, { ...options, inFlight: 1 });
    return { value: median(latencies), cpu };
  },
};

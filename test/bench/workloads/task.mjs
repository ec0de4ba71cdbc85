import { drive } from '../harness/load.mjs';

const inFlight = 256;

export default {
  title: `Durable task, 200 B in and out, no-op handler, ${inFlight} in flight`,
  unit: 'tasks/s',
  digits: 0,
  better: 'higher',
  async measure({ task, pids }, options) {
    const { rate, cpu } = await drive(task, { ...options, pids, inFlight });
    return { value: rate, cpu };
  },
};

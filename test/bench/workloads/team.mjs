import { drive } from '../harness/load.mjs';

/** So 256 children, as many as there are durable tasks. */
const inFlight = 64;

export default {
  title: `Team: a leader, 4 children, review and join, ${inFlight} in flight`,
  unit: 'teams/s',
  per: 'team',
  digits: 0,
  better: 'higher',
  async measure({ team, pids }, options) {
    // The durable task before it has had most of the code compiled.
    const { rate, cpu } = await drive(team, { ...options, warmup: options.warmup / 2, pids, inFlight });
    return { value: rate, cpu };
  },
};

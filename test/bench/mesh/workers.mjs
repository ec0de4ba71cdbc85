import { handlers, startWorker } from '../contestants/handbrain.mjs';
import { SIZES, WAIT_MS } from '../handlers/workers.mjs';
import { interleave } from '../harness/interleave.mjs';
import { drive } from '../harness/load.mjs';
import { describeCpu, print, summary } from '../harness/report.mjs';
import { sum } from './mesh.mjs';

const SLOTS = 16;
/** So that a task is always waiting for each slot. */
const CALLERS_PER_SLOT = 3;
const SETTLING_SECONDS = 2;

const agents = handlers('workers');

export const cases = () => [{ agents, slots: SLOTS, env: { NTH_WORKER: '0' } }];

export async function measure({ programs, operation, signal, ...mesh }, { runs, warmup, seconds }) {
  const most = Math.max(...SIZES);
  const others = {};
  for (let nth = 1; nth < most; nth++) {
    const env = { NTH_WORKER: `${nth}` };
    others[nth] = await startWorker({ programs, env }, agents, '--concurrency', `${SLOTS}`);
  }
  async function sample(size, times) {
    const load = { ...times, pids: { ...mesh.pids, ...others }, inFlight: CALLERS_PER_SLOT * SLOTS * size, signal };
    const { rate, cpu } = await drive(operation(`wait-${size}`), load);
    const worker = cpu.worker + sum(Object.keys(others).map((nth) => cpu[nth]));
    return { rate, cpu: { up: cpu.up, worker, nats: cpu.nats, redis: cpu.redis, load: cpu.load } };
  }

  await sample(most, { warmup: 0, seconds: warmup });
  const samples = await interleave(runs, SIZES, (size) =>
    sample(size, { warmup: Math.min(warmup, SETTLING_SECONDS), seconds }),
  );

  const ideal = (SLOTS * 1000) / WAIT_MS;
  console.log(`\nHandlers that wait ${WAIT_MS} ms, on workers of ${SLOTS} slots (medians)`);
  for (const [nth, size] of SIZES.entries()) {
    const rates = samples[nth].map(({ rate }) => rate);
    const shareOf = (one) =>
      summary(
        rates.map((rate, run) => (100 * rate) / (size * one(run))),
        1,
        '%',
      );
    print(`On ${size}`, `${summary(rates, 0, 'tasks/s')}, ${describeCpu(samples[nth])}`);
    print(
      `  Of linear, ${size} × ${ideal} tasks/s`,
      shareOf(() => ideal),
    );
    if (nth > 0)
      print(
        `  Of ${size} × what one worker did`,
        shareOf((run) => samples[0][run].rate),
      );
  }
}

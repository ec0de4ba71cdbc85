import { meterCpu } from '../harness/cpu.mjs';
import { interleave } from '../harness/interleave.mjs';
import { print, spread } from '../harness/report.mjs';
import { median } from '../harness/statistics.mjs';
import { repeat, sum } from './mesh.mjs';

const SMALL = 20;
/** A tree runs at most 64 turns at once, so three small ones keep about as many children in flight as a large one. */
const SMALL_AT_ONCE = 3;

export async function measure(mesh, { children, runs }) {
  const shapes = [
    { size: SMALL, trees: Math.ceil(children / SMALL) },
    { size: children, trees: 1 },
  ];
  async function sample({ size, trees }) {
    const [cpuPer, began] = [meterCpu(mesh.pids), performance.now()];
    await repeat(trees, SMALL_AT_ONCE, () => mesh.run({ capability: 'leader', input: size }));
    const parts = cpuPer(size * trees);
    return { wall: (1000 * (performance.now() - began)) / (size * trees), cpu: sum(Object.values(parts)), parts };
  }

  for (const warmUp of [...shapes, ...shapes]) await sample(warmUp);
  const samples = await interleave(runs, shapes, sample);

  console.log(`\nOne child: delegated, run and accepted (medians of ${runs} runs)`);
  for (const [what, title] of Object.entries({ wall: 'Wall time', cpu: 'CPU' })) {
    const [small, large] = samples.map((own) => own.map((one) => one[what]));
    print(`${title} in trees of ${SMALL}`, `${median(small).toFixed(0)} µs (${spread(small, 0)})`);
    print(`${title} in a tree of ${children}`, `${median(large).toFixed(0)} µs (${spread(large, 0)})`);
    const byRun = large.map((value, run) => value / small[run]);
    print('Ratio', `${(median(large) / median(small)).toFixed(2)} (${spread(byRun, 2)}, run by run)`);
  }
  for (const [nth, { size }] of shapes.entries()) {
    const part = (name) => `${name} ${median(samples[nth].map(({ parts }) => parts[name])).toFixed(0)}`;
    print(`CPU by process, at ${size}`, Object.keys(mesh.pids).map(part).join(' + '));
  }
}

import { readFileSync } from 'node:fs';
import { handlers, startUp } from '../contestants/handbrain.mjs';
import { microseconds } from '../harness/cpu.mjs';
import { interleave } from '../harness/interleave.mjs';
import { withPrograms } from '../harness/programs.mjs';
import { print, summary } from '../harness/report.mjs';
import { sum } from './mesh.mjs';

const FILES = { 'Servers and services': [], 'With a worker for two agents': [handlers('handbrain')] };

const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];

export async function run(options, interrupted) {
  const start = (files) =>
    withPrograms('Handbrain', interrupted, async (programs) => {
      const began = performance.now();
      const up = await startUp({ ...options, programs }, ...files);
      return { wall: (performance.now() - began) / 1000, cpu: sum([up, ...childrenOf(up)].map(microseconds)) / 1e6 };
    });
  const samples = await interleave(options.runs, Object.values(FILES), start);

  console.log('\nFrom "handbrain up" to "ready", in a new folder, with the servers cached (medians)');
  for (const [nth, label] of Object.keys(FILES).entries()) {
    const figure = (what, unit) =>
      summary(
        samples[nth].map((sample) => sample[what]),
        2,
        unit,
      );
    print(label, `${figure('wall', 's')}, ${figure('cpu', 's of CPU')}`);
  }
}

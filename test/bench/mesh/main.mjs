// Measures what must not grow with the size of a tree, with the number of tasks or with time. Started by bench.mjs.
import handbrain from '../contestants/handbrain.mjs';
import { printMachine } from '../harness/report.mjs';
import { withMesh } from './mesh.mjs';

const options = JSON.parse(process.argv[2]);
const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort(new Error('Interrupted')));

try {
  console.log(`\n${handbrain.name} ${handbrain.describe(options)}`);
  printMachine();
  for (const name of options.mesh) {
    const { measure, settings, cases } = await import(`./${name}.mjs`);
    for (const one of cases?.(options) ?? [{ env: settings?.(options) }]) {
      const chosen = { ...options, ...one };
      await withMesh(chosen, stopping.signal, (mesh) => measure(mesh, chosen));
    }
  }
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}

// Runs the parts that measure Handbrain alone. Started by bench.mjs.
import { versions } from '../contestants/handbrain.mjs';
import { printMachine } from '../harness/report.mjs';
import { withMesh } from './mesh.mjs';

const options = JSON.parse(process.argv[2]);
const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort(new Error('Interrupted')));

try {
  console.log(`\nHandbrain ${versions(options)}`);
  printMachine();
  for (const name of options.mesh) {
    // A part either has `measure`, which is given a mesh, or `run`, which starts what it needs.
    const { measure, settings, cases, run } = await import(`./${name}.mjs`);
    for (const one of cases?.(options) ?? [{ env: settings?.(options) }]) {
      const chosen = { ...options, ...one };
      if (run) await run(chosen, stopping.signal);
      else await withMesh(chosen, stopping.signal, (mesh) => measure(mesh, chosen));
    }
  }
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}

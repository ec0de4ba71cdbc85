// Runs the chosen workloads on the chosen contestants. Started by bench.mjs, inside the network namespace.
import { contest } from './harness/contest.mjs';
import { printSetup } from './harness/report.mjs';

const options = JSON.parse(process.argv[2]);
const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort(new Error('Interrupted')));

const load = (kind) => Promise.all(options[kind].map(async (name) => (await import(`./${kind}/${name}.mjs`)).default));

try {
  const contestants = await load('contestants');
  printSetup(contestants, options);
  await contest(contestants, await load('workloads'), options, stopping.signal);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}

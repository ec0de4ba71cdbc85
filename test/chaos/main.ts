import { rm } from 'node:fs/promises';
import { Project } from '../support/up.js';
import { load, type History } from './history.js';
import { readOptions } from './options.js';
import { Pass, say } from './pass.js';
import { reportOn, textOf } from './report.js';

const options = readOptions();

function judge(history: History): boolean {
  const report = reportOn(history);
  console.log(options.json ? JSON.stringify(report) : textOf(report));
  return report.violations.length === 0;
}

async function run(): Promise<boolean> {
  const project = await Project.create();
  say(`Seed ${options.seed}: ${options.tasks} tasks and ${options.faults} faults, in ${project.dir}`);
  const pass = new Pass(project, options);
  const interrupted = new Promise<string>((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const cause = await Promise.race([pass.run().then(() => undefined, String), interrupted]);
  const history = await pass.end();
  if (cause) say(`The pass broke off, so nothing is checked: ${cause}`);
  const isClean = !cause && judge(history);
  if (isClean && !options.keep) await rm(project.dir, { recursive: true });
  else say(`The history and the logs are in ${project.dir}`);
  return isClean;
}

try {
  process.exitCode = (options.check ? judge(await load(options.check)) : await run()) ? 0 : 1;
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
// Clients of a pass that broke off would go on trying.
process.stdout.write('', () => process.exit());

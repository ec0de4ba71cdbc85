import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import { parseDuration } from '#contracts';
import type { Kind } from './faults/kind.js';
import { KINDS } from './faults/nemesis.js';

/** Few enough for every change. */
const SHORT = 'kill-worker,freeze-worker,kill-runtime,kill-state,kill-gateway,kill-primary,kill-leader';

export interface Options {
  seed: number;
  tasks: number;
  faults: number;
  kinds: Kind[];
  lease: number;
  /** Whether work must resume within two leases. */
  timed: boolean;
  keep?: true;
  check?: string;
  json?: true;
}

function whole(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function leaseIn(text: string): number {
  try {
    const millis = parseDuration(text);
    if (millis >= 1000) return millis;
  } catch {
    // The same words serve.
  }
  throw new InvalidArgumentError('It must be a duration of at least 1s, with its unit.');
}

const kindsIn = (names: string): Kind[] =>
  names.split(',').map((name) => {
    const kind = KINDS.find((one) => one.name === name);
    if (!kind) throw new InvalidArgumentError(`There is no fault "${name}". --help lists them.`);
    return kind;
  });

export function readOptions(): Options {
  const command = new Command('npm run test:chaos --');
  const given = command
    .description('Runs teams on a mesh while it is hit by faults, and checks that nothing was lost.')
    .option('--tasks <n>', 'at least so many tasks, children included (default: 100 for each fault)', whole)
    .option('--faults <n>', 'so many faults (default: one of each kind)', whole)
    .option('--only <kinds>', 'these kinds of fault, with commas', kindsIn)
    .option('--lease <duration>', 'the lease (default: 8s, and 2s in the short pass)', leaseIn)
    .option('--seed <n>', 'fixes the workload and the schedule of faults (default: random)', whole)
    .option('--keep', 'keep the history and the logs also if all is well')
    .option('--check <file>', 'run nothing, and check a history that was kept')
    .option('--json', 'print the report as JSON')
    .addHelpText(
      'after',
      () => `
Without --tasks, --faults or --only it makes the short pass, which asserts no times.

${command.createHelp().boxWrap(`Kinds: ${KINDS.map(({ name }) => name).join(', ')}`, 100)}

Example:
  npm run test:chaos -- --tasks 100000 --faults 200`,
    )
    .parse()
    .opts<Partial<Options> & { only?: Kind[] }>();
  const timed = (given.tasks ?? given.faults ?? given.only) !== undefined;
  const kinds = given.only ?? (timed ? KINDS : kindsIn(SHORT));
  const { faults = kinds.length, tasks = 100 * faults, lease = timed ? 8000 : 2000, seed = randomInt(1e9) } = given;
  return { ...given, seed, tasks, faults, kinds, lease, timed };
}

import { parseArgs } from 'node:util';

/** Files in contestants/. The first is compared with each of the others. */
const CONTESTANTS = ['handbrain', 'traced', 'restate'];

/** Files in mesh/. */
const MESH = ['teams', 'waiting', 'steady', 'overload', 'soak', 'dashboard'];

const CASES = ['workers-1', 'workers-1000', 'services-1', 'services-1000'];

const PARTS = [...CONTESTANTS, 'channels', ...MESH];

const NUMBERS = {
  runs: { preset: 5, most: 50, help: 'runs of each contestant or size of tree, interleaved, or loads of a page' },
  seconds: { preset: 10, most: 600, help: 'seconds measured, for each workload in a run' },
  warmup: { preset: 15, most: 600, help: 'seconds of the same load before that, or of rest before --idle' },
  concurrency: { preset: 256, most: 100_000, help: "slots of Handbrain's worker" },
  keys: { preset: 1_000_000, most: 5_000_000, help: 'live channels' },
  children: { preset: 2000, most: 9999, help: 'teams, dashboard: children of the large tree' },
  tasks: { preset: 100_000, most: 1_000_000, help: 'waiting, dashboard: how many tasks wait, or are stored' },
  idle: { preset: 120, most: 1200, help: 'waiting: seconds for which CPU is measured' },
  rate: { preset: 100, most: 5000, help: 'steady: tasks a second' },
  duration: { preset: 180, most: 7200, help: 'steady: seconds of load' },
  retention: { preset: 10, most: 600, help: 'steady, soak: seconds for which a tree is kept' },
  overload: { preset: 60, most: 1200, help: 'overload: seconds of it, in each case' },
  backlog: { preset: 10_000, most: 2_000_000, help: 'overload: HANDBRAIN_RUNTIME_CAPACITY where workers are short' },
  minutes: { preset: 20, most: 1440, help: 'soak: minutes of load' },
  visitors: { preset: 3, most: 200, help: 'soak: new users a second' },
};

const USAGE = [
  'Usage: npm run bench -- [options]\n',
  ...Object.entries(NUMBERS).map(([name, { preset, help }]) => `  ${`--${name} N`.padEnd(17)}${help} (${preset})`),
  `  --only NAMES     some of ${PARTS.join(', ')}, between commas`,
  `  --cases NAMES    overload: some of ${CASES.join(', ')} (the bottleneck, and how many users)`,
].join('\n');

export function readOptions() {
  const flags = Object.fromEntries(
    [...Object.keys(NUMBERS), 'only', 'cases'].map((name) => [name, { type: 'string' }]),
  );
  const { values } = parseArgs({ options: { ...flags, help: { type: 'boolean' } } });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const chosen = values.only?.split(',') ?? PARTS;
  const isChosen = (name) => chosen.includes(name);
  if (!chosen.every((name) => PARTS.includes(name))) throw new Error(`--only takes some of ${PARTS.join(', ')}`);
  const cases = values.cases?.split(',') ?? CASES;
  if (!cases.every((name) => CASES.includes(name))) throw new Error(`--cases takes some of ${CASES.join(', ')}`);

  const numbers = Object.entries(NUMBERS).map(([name, { preset, most }]) => {
    const value = Number(values[name] ?? preset);
    if (Number.isInteger(value) && value >= 1 && value <= most) return [name, value];
    throw new Error(`--${name} must be a whole number from 1 to ${most}`);
  });
  return {
    ...Object.fromEntries(numbers),
    contestants: CONTESTANTS.filter(isChosen),
    channels: isChosen('channels'),
    cases,
    mesh: MESH.filter(isChosen),
  };
}

import { parseArgs } from 'node:util';

/** Files in contestants/, workloads/ and mesh/. The heavy loads come first, as one task at a time would take minutes to warm the JIT. */
const CONTESTANTS = ['handbrain', 'wide', 'traced', 'restate', 'bullmq'];
const WORKLOADS = ['task', 'team', 'latency'];
const MESH = ['startup', 'progress', 'workers', 'stored', 'tree', 'waiting', 'steady', 'overload', 'soak', 'dashboard'];

const PARTS = [...CONTESTANTS, ...WORKLOADS, ...MESH, 'channels'];
const ON_REQUEST = ['traced', 'tree', 'waiting', 'steady', 'overload', 'soak', 'dashboard', 'channels'];
const usual = (names) => names.filter((name) => !ON_REQUEST.includes(name));

const CASES = {
  progress: ['shared', 'apart'],
  overload: ['workers-1', 'workers-1000', 'services-1', 'services-1000'],
};

const NUMBERS = {
  runs: { preset: 5, most: 50, help: 'runs of each contestant or size of tree, interleaved, or loads of a page' },
  seconds: { preset: 10, most: 600, help: 'seconds measured, for each workload in a run' },
  warmup: { preset: 20, most: 600, help: 'seconds of the same load before that, or of rest before --idle' },
  concurrency: {
    preset: 256,
    most: 100_000,
    help: 'slots of the worker in wide, BullMQ and the parts that have no peer',
  },
  readers: { preset: 1000, most: 10_000, help: 'progress: open streams' },
  stored: { preset: 500_000, most: 5_000_000, help: 'stored: how many tasks' },
  keys: { preset: 1_000_000, most: 5_000_000, help: 'live channels' },
  children: { preset: 2000, most: 9999, help: 'tree, dashboard: children of the large tree' },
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
  '  --only NAMES     parts, between commas. Workloads alone run on the usual contestants, and contestants alone run all.',
  `                     contestants: ${usual(CONTESTANTS).join(', ')}`,
  `                     workloads: ${WORKLOADS.join(', ')}`,
  `                     without a peer: ${usual(MESH).join(', ')}`,
  `                     only on request: ${ON_REQUEST.join(', ')}`,
  '  --cases NAMES    cases of a part, between commas',
  `                     progress: ${CASES.progress.join(', ')} (all readers on one session, or each on its own)`,
  `                     overload: ${CASES.overload.join(', ')} (the bottleneck, and how many users)`,
].join('\n');

function namesIn(flag, text, known) {
  const names = text?.split(',');
  if (names?.some((name) => !known.includes(name))) throw new Error(`--${flag} takes some of ${known.join(', ')}`);
  return names;
}

const among = (names, chosen) => names.filter((name) => chosen.includes(name));

/** The usual ones, if none of them was chosen. */
const amongOrUsual = (names, chosen) => (among(names, chosen).length > 0 ? among(names, chosen) : usual(names));

export function readOptions() {
  const flags = Object.fromEntries(
    [...Object.keys(NUMBERS), 'only', 'cases'].map((name) => [name, { type: 'string' }]),
  );
  const { values } = parseArgs({ options: { ...flags, help: { type: 'boolean' } } });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const parts = namesIn('only', values.only, PARTS) ?? usual(PARTS);
  const cases = namesIn('cases', values.cases, Object.values(CASES).flat()) ?? [];
  const isContest = among([...CONTESTANTS, ...WORKLOADS], parts).length > 0;

  const numbers = Object.entries(NUMBERS).map(([name, { preset, most }]) => {
    const value = Number(values[name] ?? preset);
    if (Number.isInteger(value) && value >= 1 && value <= most) return [name, value];
    throw new Error(`--${name} must be a whole number from 1 to ${most}`);
  });
  return {
    ...Object.fromEntries(numbers),
    contestants: isContest ? amongOrUsual(CONTESTANTS, parts) : [],
    workloads: amongOrUsual(WORKLOADS, parts),
    channels: parts.includes('channels'),
    mesh: among(MESH, parts),
    cases: { progress: amongOrUsual(CASES.progress, cases), overload: amongOrUsual(CASES.overload, cases) },
  };
}

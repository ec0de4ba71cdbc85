import { parseArgs } from 'node:util';

/** Files in contestants/. The first is compared with each of the others. */
const CONTESTANTS = ['handbrain', 'restate'];

const PARTS = [...CONTESTANTS, 'channels'];

const NUMBERS = {
  runs: { preset: 5, most: 50, help: 'runs of each contestant, interleaved' },
  seconds: { preset: 10, most: 600, help: 'seconds measured, for each workload in a run' },
  warmup: { preset: 15, most: 600, help: 'seconds of the same load before that' },
  concurrency: { preset: 256, most: 100_000, help: "slots of Handbrain's worker" },
  keys: { preset: 1_000_000, most: 5_000_000, help: 'live channels' },
};

const USAGE = [
  'Usage: npm run bench -- [options]\n',
  ...Object.entries(NUMBERS).map(([name, { preset, help }]) => `  ${`--${name} N`.padEnd(17)}${help} (${preset})`),
  `  --only NAME      one of ${PARTS.join(', ')}`,
].join('\n');

export function readOptions() {
  const flags = Object.fromEntries([...Object.keys(NUMBERS), 'only'].map((name) => [name, { type: 'string' }]));
  const { values } = parseArgs({ options: { ...flags, help: { type: 'boolean' } } });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const isChosen = (name) => name === (values.only ?? name);
  if (!PARTS.some(isChosen)) throw new Error(`--only must be one of ${PARTS.join(', ')}`);

  const numbers = Object.entries(NUMBERS).map(([name, { preset, most }]) => {
    const value = Number(values[name] ?? preset);
    if (Number.isInteger(value) && value >= 1 && value <= most) return [name, value];
    throw new Error(`--${name} must be a whole number from 1 to ${most}`);
  });
  return { ...Object.fromEntries(numbers), contestants: CONTESTANTS.filter(isChosen), channels: isChosen('channels') };
}

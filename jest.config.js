import { readFileSync } from 'node:fs';

const { paths } = JSON.parse(readFileSync(new URL('tsconfig.base.json', import.meta.url), 'utf8')).compilerOptions;

export default {
  roots: ['apps', 'libs', 'examples', 'test'],
  testMatch: ['**/*.spec.ts'],
  testTimeout: 120_000,
  // Many tests wait for a lease or a timer, so it takes three to keep two cores busy.
  maxWorkers: 3,
  testSequencer: '<rootDir>/scripts/sequencer.js',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/scripts/transformer.js' },
  testEnvironment: '<rootDir>/scripts/environment.js',
  moduleNameMapper: {
    ...Object.fromEntries(Object.entries(paths).map(([name, [path]]) => [`^${name}$`, `<rootDir>/${path}`])),
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
};

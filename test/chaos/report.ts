import { check } from './checker/check.js';
import { coverage, unexercised } from './checker/coverage.js';
import { recoveryByKind } from './checker/recovery.js';
import { groupBy, View, type Violation } from './checker/view.js';
import type { History } from './history.js';

const SHOWN = 12;

export interface Report {
  seed: number;
  lease: number;
  recovery: ReturnType<typeof recoveryByKind>;
  exercised: Record<string, number>;
  violations: Violation[];
}

export function reportOn(history: History): Report {
  const view = new View(history);
  const { seed, lease } = view.setup;
  const untried = unexercised(view).map((name): Violation => ['not exercised', name]);
  return {
    seed,
    lease,
    recovery: recoveryByKind(view),
    exercised: coverage(view),
    violations: [...check(view), ...untried],
  };
}

const row = (name: string, ...cells: (string | number)[]): string =>
  name.padEnd(40) + cells.map((cell) => String(cell).padStart(9)).join('');

const seconds = (millis: number): string => (millis < Infinity ? `${(millis / 1000).toFixed(1)} s` : 'never');

export function textOf({ seed, lease, recovery, exercised, violations }: Report): string {
  const broken = [...groupBy(violations, ([rule]) => rule)].flatMap(([rule, all]) => [
    `${rule}: ${all.length}`,
    ...all.slice(0, SHOWN).map(([, evidence]) => `  ${evidence}`),
  ]);
  return [
    row('Until work resumed', 'count', 'median', 'worst'),
    ...recovery.map(({ kind, count, median, worst }) => row(kind, count, seconds(median), seconds(worst))),
    '',
    ...Object.entries(exercised).map(([name, count]) => row(name, count)),
    '',
    ...broken,
    `Violations: ${violations.length}, with the seed ${seed} and a lease of ${seconds(lease)}`,
  ].join('\n');
}

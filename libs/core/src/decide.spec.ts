import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Auditor } from './simulation/auditor.spec.support.js';
import { SITUATIONS } from './simulation/coverage.spec.support.js';
import { scenario, Simulation } from './simulation/simulation.spec.support.js';
import { Store } from './simulation/store.spec.support.js';

const SEED = 1;
const SCENARIOS = 200;
const OFTEN_ENOUGH = 5;

test('the invariants hold under duplicated, late and reordered commands, and every tree settles once faults stop', () => {
  const reached = Object.entries(SITUATIONS).map(([name, shows]) => ({ name, shows, times: 0 }));

  const property = fc.property(scenario, ({ roots, teams, script }) => {
    const store = new Store();
    const auditor = new Auditor(store);
    const simulation = new Simulation(store, roots, teams, (command) => {
      const step = auditor.execute(command);
      for (const situation of reached) if (situation.shows(step)) situation.times += 1;
      return step.decision;
    });
    for (const [what, pick] of script) simulation.play(what, pick);
    simulation.calm();
  });
  // Shrinking a failure takes minutes. Remove `endOnFailure` to get a small case.
  fc.assert(property, { seed: SEED, numRuns: SCENARIOS, endOnFailure: true, includeErrorInReport: true });

  expect(reached.filter(({ times }) => times < OFTEN_ENOUGH)).toEqual([]);
});

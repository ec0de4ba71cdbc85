import Sequencer from '@jest/test-sequencer';

/** Longest first. With no earlier run to go by, Jest takes a short file for a quick one, and would end on these. */
const SLOW = ['chaos', 'endurance', 'clusters', 'up', 'install', 'examples', 'cli', 'decide', 'recovery'];

const rank = ({ path }) => {
  const index = SLOW.findIndex((name) => path.endsWith(`/${name}.spec.ts`));
  return index < 0 ? SLOW.length : index;
};

export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
}

import { expect, test } from '@jest/globals';
import { range, type Command, type Records } from '#contracts';
import { decide, type Decision } from './index.js';
import { acceptance, ByHand, delegation } from './simulation/by-hand.spec.support.js';

class Metered extends ByHand {
  costs: { command: string; reads: number; writes: number; messages: number }[] = [];

  override decide(command: Command): Decision {
    let reads = 0;
    const counted = (records: Records): Records => ({
      get: (field) => {
        reads += 1;
        return records.get(field);
      },
    });
    const { session, tree } = this.facts(command.task_id);
    const decision = decide({ session: counted(session), tree: counted(tree) }, command, this.world);
    const writes = decision.session.size + decision.tree.size;
    const messages = decision.events.length + decision.queued.length + decision.notices.length;
    this.costs.push({ command: command.type, reads, writes, messages });
    return decision;
  }
}

/** What each command costs as one child is worked on and reviewed, after half of its siblings have come back. */
function costsInTreeOf(size: number): Metered['costs'] {
  const mesh = new Metered();
  const root = mesh.create();
  const parts = range(1, size - 1).map((nth) => delegation(`part-${nth}`));
  mesh.turn(root, parts);
  for (const nth of range(2, size / 2)) mesh.submit(mesh.child(root, `part-${nth}`));
  mesh.turn(root, []);
  const cached = { run_id: `${root}.r1`, seen: mesh.task(root).journal.length };
  mesh.costs = [];

  const child = mesh.child(root, 'part-1');
  mesh.claim(child);
  mesh.send({ type: 'report', ...mesh.progress(child, [{ kind: 'step', name: 'read', value: 1 }]) });
  mesh.send({ type: 'end', ...mesh.progress(child, []), ending: { as: 'submitted', package: { result: 1 } } });

  const { turn_id = '', queue = '' } = mesh.task(root).turn ?? {};
  mesh.send({ type: 'claim', task_id: root, turn_id, queue, worker: 'w', claim_id: 'c', cached });
  mesh.send({ type: 'report', ...mesh.progress(root, [acceptance('part-1'), { kind: 'step', name: 'note' }]) });
  const next = delegation('next', { depends_on: ['part-1'] });
  mesh.send({ type: 'end', ...mesh.progress(root, [next]), ending: { as: 'suspended' } });
  return mesh.costs;
}

test('a step, a result, a wake-up, a review and a delegation cost the same in a tree of 2,000 as in one of 20', () => {
  const small = costsInTreeOf(20);
  expect(small.filter(({ reads, writes }) => reads > 0 && writes > 0)).toHaveLength(6);
  expect(costsInTreeOf(2000)).toEqual(small);
});

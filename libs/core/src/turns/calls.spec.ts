import { expect, test } from '@jest/globals';
import { MAX_STEPS, MAX_WAITS, range, treeField, type Call } from '#contracts';
import { ByHand } from '../simulation/by-hand.spec.support.js';

test('a task may make as many steps as the limit, and fails at the next with all of them kept', () => {
  const mesh = new ByHand();
  const id = mesh.create();
  const steps = range(1, MAX_STEPS).map((n): Call => ({ kind: 'step', name: `${n}` }));
  mesh.turn(id, steps, { as: 'released' });
  expect(mesh.view(id).state).toBe('queued');
  mesh.turn(id, [{ kind: 'step', name: 'more' }]);
  expect(mesh.view(id)).toMatchObject({
    state: 'failed',
    reason: { code: 'too_large', message: expect.stringContaining(`${MAX_STEPS} steps`) },
    runs: [{ outcome: 'failed' }],
  });
  expect(mesh.task(id).journal.length).toBe(MAX_STEPS);
});

test('a task fails that has too many waits open', () => {
  const mesh = new ByHand();
  const id = mesh.create();
  const sleeps = range(1, MAX_WAITS).map((n) => ({ key: `${n}`, due: Infinity }));
  mesh.tree(id).set(treeField.task(id), { ...mesh.task(id), sleeps });
  mesh.turn(
    id,
    ['one', 'two'].map((name) => ({ kind: 'sleep', name, millis: 1 })),
  );
  expect(mesh.view(id).reason?.message).toContain(`more than ${MAX_WAITS} questions, sleeps, receives and handles`);
});

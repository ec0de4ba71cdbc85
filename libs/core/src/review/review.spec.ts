import { beforeEach, describe, expect, test } from '@jest/globals';
import { acceptance, ByHand, delegation, rework } from '../simulation/by-hand.spec.support.js';

let mesh: ByHand;
let root: string;

beforeEach(() => {
  mesh = new ByHand();
  root = mesh.create();
});

describe('a leader', () => {
  const plan = [delegation('draft'), delegation('check', { depends_on: ['draft'] })];
  let draft: string;
  let check: string;

  beforeEach(() => {
    mesh.turn(root, plan);
    [draft, check] = [mesh.child(root, 'draft'), mesh.child(root, 'check')];
    mesh.submit(draft, { result: 'First', confidence: 0.4, open_questions: ['Which year?'] });
  });

  test('starts a dependent by accepting, which hands the result down whole', () => {
    expect(mesh.view(check)).toMatchObject({ state: 'waiting', reason: { code: 'depends_on' } });
    mesh.turn(root, [acceptance('draft')]);
    expect(mesh.claim(check).assignment?.handoff).toMatchObject({
      known_facts: [{ from: 'draft', result: 'First', confidence: 0.4 }],
      pending_items: ['Which year?'],
    });
  });

  test('holds back a dependent that it delegates while the result awaits review', () => {
    mesh.turn(root, [delegation('publish', { depends_on: ['draft'] })]);
    expect(mesh.view(mesh.child(root, 'publish')).reason?.message).toBe('Waiting for "draft" to be accepted');
  });

  test('asks for rework with a reason, and can then accept only the new version', () => {
    mesh.turn(root, [rework('draft')]);
    expect(mesh.claim(draft).assignment).toMatchObject({ feedback: 'Too vague', run: { cause: 'rework' } });
    mesh.submit(draft, { result: 'Second' });
    expect(mesh.lastAnswer(root).value).toMatchObject({ output: { result: 'Second', version: 2 } });

    mesh.turn(root, [acceptance('draft', 0)]);
    expect(mesh.lastAnswer(root).error?.message).toContain('already sent back for rework');
    mesh.turn(root, [acceptance('draft', 1)]);
    expect(mesh.view(draft).state).toBe('accepted');
  });

  test('stops a task that has started from a result, by reworking that', () => {
    mesh.turn(root, [acceptance('draft')]);
    mesh.claim(check);
    mesh.turn(root, [rework('draft')]);
    expect(mesh.view(check)).toMatchObject({ state: 'waiting', runs: [{ outcome: 'canceled' }] });
    mesh.submit(draft, { result: 'Second' });
    mesh.turn(root, [acceptance('draft', 1)]);
    expect(mesh.claim(check).assignment?.handoff.known_facts).toMatchObject([{ result: 'Second' }]);
  });

  test('cancels, by submitting, what it has not accepted', () => {
    mesh.submit(root);
    expect([root, draft, check].map((id) => mesh.view(id))).toMatchObject([
      { state: 'completed' },
      { state: 'canceled', reason: { code: 'unreviewed' } },
      { state: 'canceled', reason: { code: 'unreviewed' } },
    ]);
  });

  test('gets back the result that awaited its review when it is retried by hand', () => {
    mesh.turn(root, [], { as: 'failed', error: { name: 'Error', message: 'No', retryable: false } });
    expect(mesh.view(draft).state).toBe('canceled');
    mesh.move(root, { type: 'retry' });
    mesh.turn(root, [...plan, acceptance('draft')]);
    expect(mesh.view(draft)).toMatchObject({ state: 'accepted', runs: [{ outcome: 'submitted' }] });
    expect(mesh.view(check).state).toBe('queued');
  });

  describe('in a new round', () => {
    beforeEach(() => {
      mesh.turn(root, [acceptance('draft')]);
      mesh.submit(check);
      mesh.turn(root, [acceptance('check')], { as: 'submitted', package: { result: 'Done' } });
      mesh.move(root, { type: 'rework', reason: 'Shorter' });
    });

    test('reuses the accepted children that it asks for again', () => {
      mesh.turn(root, plan);
      expect(mesh.view(root).children).toEqual([draft, check]);
      expect(mesh.lastAnswer(root).value).toMatchObject({ task_id: check, state: 'submitted' });
    });

    test('redoes a child whose task has changed, and those that rested on it', () => {
      mesh.turn(root, plan.with(0, delegation('draft', { goal: 'Shorter' })));
      const states = mesh.view(root).children.map((id) => mesh.view(id).state);
      expect(states).toEqual(['accepted', 'accepted', 'queued', 'waiting']);
    });
  });

  test('is the only reviewer of its children', () => {
    expect(() => mesh.move(draft, { type: 'accept' })).toThrow(`It is reviewed by task ${root}`);
  });
});

describe('a person', () => {
  test('signs off a root once it is completed, and for good', () => {
    expect(() => mesh.move(root, { type: 'accept' })).toThrow('is queued. Only a completed task can be accepted.');
    mesh.submit(root);
    expect(mesh.move(root, { type: 'accept' }).state).toBe('archived');
    expect(() => mesh.move(root, { type: 'rework', reason: 'Late' })).toThrow('is archived.');
  });

  test('asks for rework, after which steps run afresh', () => {
    mesh.turn(root, [{ kind: 'step', name: 'write', value: 1 }], { as: 'submitted', package: { result: 1 } });
    mesh.move(root, { type: 'rework', reason: 'Shorter' });
    expect(mesh.claim(root)).toMatchObject({ assignment: { feedback: 'Shorter', round: 1 }, journal: { entries: [] } });
  });

  test('need not sign off a root with `sign_off: auto`', () => {
    const chat = mesh.create({ capability: 'work', sign_off: 'auto' });
    mesh.submit(chat);
    expect(mesh.view(chat).state).toBe('archived');
  });
});

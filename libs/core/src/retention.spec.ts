import { expect, test } from '@jest/globals';
import { dueOf, MAX_HISTORY, range, recordsOf, sessionField } from '#contracts';
import type { Command, EventRecord } from '#contracts';
import type { Decision, World } from './index.js';
import { acceptance, ByHand, delegation } from './simulation/by-hand.spec.support.js';

const KEPT = 60_000;

class Retaining extends ByHand {
  floor = 0;
  readonly events: EventRecord[] = [];

  override get world(): World {
    return { ...super.world, retention: { millis: KEPT, floor: this.floor } };
  }

  override execute(command: Command): Decision {
    const decision = super.execute(command);
    this.events.push(...decision.events);
    return decision;
  }

  tick(task_id: string, after = KEPT): Decision {
    this.now += after;
    return this.execute({ type: 'tick', task_id });
  }

  canceled(input?: unknown): string {
    const root = this.create({ capability: 'work', input });
    this.move(root, { type: 'cancel' });
    return root;
  }

  fail(taskId: string): void {
    this.turn(taskId, [], { as: 'failed', error: { name: 'Error', message: 'No', retryable: false } });
  }

  past(number: number): unknown {
    return recordsOf(this.session).get(sessionField.past(number));
  }
}

const ENDINGS: Record<string, (mesh: Retaining, root: string) => unknown> = {
  archived: (mesh, root) => {
    mesh.submit(root);
    expect(mesh.task(root).remove_at).toBeUndefined();
    mesh.move(root, { type: 'accept' });
  },
  canceled: (mesh, root) => mesh.move(root, { type: 'cancel' }),
  failed: (mesh, root) => mesh.fail(root),
};

test.each(Object.entries(ENDINGS))('a root that is %s leaves after the retention time, and no sooner', (state, end) => {
  const mesh = new Retaining();
  const root = mesh.create();
  mesh.now += 5000;
  end(mesh, root);
  expect([mesh.task(root).state, dueOf(mesh.task(root))]).toEqual([state, mesh.now + KEPT]);
  expect(mesh.tick(root, KEPT - 1).removal).toBeUndefined();
  expect(mesh.tick(root, 1).removal).toEqual({ tasks: [mesh.task(root)], events: [], last_event: mesh.events.length });
});

test('a retry stops the clock, and the next ending starts it anew', () => {
  const mesh = new Retaining();
  const root = mesh.create();
  mesh.fail(root);
  mesh.now += KEPT - 1;
  mesh.move(root, { type: 'retry' });
  expect(mesh.tick(root, 1).removal).toBeUndefined();
  mesh.fail(root);
  expect(mesh.task(root).remove_at).toBe(mesh.now + KEPT);
});

test('what a replaced worker sends does not put the removal off', () => {
  const mesh = new Retaining();
  const root = mesh.create();
  mesh.claim(root);
  const late = mesh.progress(root, [delegation('late')]);
  mesh.move(root, { type: 'cancel' });
  mesh.now += 1000;
  expect(mesh.execute({ type: 'report', ...late }).tasks).toHaveLength(1);
  expect(mesh.tick(root, KEPT - 1000).removal).toBeDefined();
});

test('a tree takes all its tasks and exactly its own events, and a child never leaves by itself', () => {
  const mesh = new Retaining();
  const [root, other] = [mesh.create(), mesh.create()];
  mesh.turn(root, [delegation('a'), delegation('b')]);
  const [a, b] = [mesh.child(root, 'a'), mesh.child(root, 'b')];
  mesh.submit(a);
  mesh.claim(other);
  mesh.fail(b);
  expect(mesh.tick(b).removal).toBeUndefined();
  mesh.turn(root, [acceptance('a')]);
  mesh.move(root, { type: 'cancel' });

  const { tasks, events, last_event } = mesh.tick(root).removal ?? {};
  expect([tasks?.map(({ task_id }) => task_id), last_event]).toEqual([[root, a, b], undefined]);
  expect(events).toHaveLength(3);
  expect(events?.flatMap((span) => range(...span))).toEqual(
    mesh.events.filter(({ task_id }) => task_id !== other).map(({ seq }) => seq),
  );
});

test('a session keeps the history of a removed root, and leaves with its last', () => {
  const mesh = new Retaining();
  const first = mesh.create({ capability: 'work', input: 'Hello', sign_off: 'auto' });
  mesh.submit(first, { result: 'Hi' });
  const second = mesh.canceled();
  expect(mesh.tick(first).removal?.last_event).toBeUndefined();
  expect(mesh.past(1)).toEqual([1, { task_id: first, state: 'archived', input: 'Hello', result: 'Hi' }]);
  expect(mesh.tick(second).removal?.last_event).toBe(mesh.events.length);
});

test('the history says of a spilled value that it is gone', () => {
  const mesh = new Retaining();
  const root = mesh.create({ capability: 'work', input: 'small', sign_off: 'auto' });
  mesh.turn(root, [], { as: 'submitted', package: { result: 'ctx-store://large', spilled: ['result'] } });
  mesh.create();
  mesh.tick(root);
  const result = { ref: 'ctx-store://large', error: expect.stringContaining(`removed with task ${root}`) };
  expect(mesh.past(1)).toEqual([1, { task_id: root, state: 'archived', input: 'small', result }]);
});

test('the history of removed roots is bounded, and an old root does not displace a later one', () => {
  const mesh = new Retaining();
  const [oldest = '', ...rest] = range(1, MAX_HISTORY + 2).map((n) => mesh.canceled(n));
  for (const root of [...rest.slice(0, -1), oldest]) mesh.tick(root);
  expect([...mesh.session.keys()].filter((field) => field.startsWith('past:'))).toHaveLength(MAX_HISTORY - 1);
  expect(mesh.past(MAX_HISTORY + 1)).toMatchObject([MAX_HISTORY + 1, { input: MAX_HISTORY + 1 }]);
});

test('a new session numbers its events above those of every session that has left', () => {
  const mesh = new Retaining();
  mesh.floor = 70;
  mesh.create();
  expect(mesh.events[0]?.seq).toBe(71);
});

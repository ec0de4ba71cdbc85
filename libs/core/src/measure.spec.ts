import { expect, test } from '@jest/globals';
import { rootIds, type Command } from '#contracts';
import type { Decision, Measurement } from './index.js';
import { ByHand } from './simulation/by-hand.spec.support.js';
import { PERSON, SESSION } from './simulation/store.spec.support.js';

class Measured extends ByHand {
  private all: Measurement[] = [];

  override decide(command: Command): Decision {
    const decision = super.decide(command);
    this.all.push(...decision.measurements);
    return decision;
  }

  /** What was measured since the last call, but for events. */
  take(): object[] {
    return this.all
      .splice(0)
      .filter((one) => !('class' in one) || one.class !== 'events')
      .map(({ tenant, ...one }) => ('class' in one ? { [one.kind]: one.class } : one));
  }
}

const who = { agent: 'a', team: '' };

test("a task's times are those between its commands, and a command that comes again measures nothing", () => {
  const mesh = new Measured();
  const ids = rootIds(PERSON, SESSION, 'key');
  const create: Command = { type: 'create', ...ids, by: PERSON, spec: { agent: 'a', sign_off: 'auto' } };
  for (let nth = 0; nth < 2; nth++) mesh.send(create);
  expect(mesh.take()).toEqual([{ ...who, kind: 'created', root: true }, { sent: 'user' }, { sent: 'work' }]);

  mesh.now += 30;
  for (let nth = 0; nth < 2; nth++) mesh.claim(ids.task_id);
  expect(mesh.take()).toEqual([{ consumed: 'user' }, { consumed: 'work' }, { ...who, kind: 'claimed', millis: 30 }]);

  mesh.now += 500;
  const end: Command = {
    type: 'end',
    ...mesh.progress(ids.task_id, []),
    ending: { as: 'submitted', package: { result: 1 } },
  };
  for (let nth = 0; nth < 2; nth++) mesh.execute(end);
  expect(mesh.take()).toEqual([
    { ...who, kind: 'ended', root: true, outcome: 'completed', millis: 530 },
    { ...who, kind: 'run', outcome: 'submitted', millis: 500 },
  ]);
});

test('a lost run is an outcome, and the turn that retries it is a redelivery', () => {
  const mesh = new Measured();
  const task_id = mesh.create({ agent: 'a' });
  mesh.claim(task_id);
  mesh.take();
  mesh.now += 15_000;
  mesh.send({ type: 'expire', task_id, turn_id: mesh.task(task_id).turn?.turn_id ?? '' });
  mesh.now += 60_000;
  mesh.send({ type: 'tick', task_id });
  expect(mesh.take()).toEqual([
    { ...who, kind: 'run', outcome: 'lost', millis: 15_000 },
    { sent: 'work' },
    { redelivered: 'work' },
  ]);
});

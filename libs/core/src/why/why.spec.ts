import { describe, expect, test } from '@jest/globals';
import { range, treeField } from '#contracts';
import type { Command, Directory, Why } from '#contracts';
import { Conditions, Dispatcher, explain, type Decision } from '../index.js';
import { ByHand, delegation, meshOf } from '../simulation/by-hand.spec.support.js';
import { agent, PERSON, SESSION } from '../simulation/store.spec.support.js';

const why = (mesh: ByHand, taskId: string): Why => explain(mesh.facts(taskId), taskId, mesh.world);
const codes = (mesh: ByHand, taskId: string): string[] => why(mesh, taskId).causes.map(({ code }) => code);

describe('a turn that waits', () => {
  /** With the real dispatcher, and one agent that has one slot. */
  class Dispatched extends ByHand {
    override readonly gate = new Dispatcher(100);

    constructor(directory: Partial<Directory> = {}) {
      super();
      this.directory = { ...this.directory, agents: [agent('a', { slots: 1 })], ...directory };
      this.gate.adopt(new Conditions([[PERSON.tenant, this.directory]], this.now));
    }

    override execute(command: Command): Decision {
      const decision = super.execute(command);
      this.gate.follow(0, decision);
      this.gate.advance();
      return decision;
    }
  }
  const causeOf = (mesh: ByHand) => why(mesh, mesh.create()).causes;

  test('for a slot, and then runs', () => {
    const mesh = new Dispatched();
    const root = mesh.create();
    expect(why(mesh, root).causes).toMatchObject([{ code: 'slots', on: 'a' }]);
    mesh.claim(root);
    expect(why(mesh, root).causes).toMatchObject([{ code: 'running', on: 'a', commands: [] }]);
  });

  test("for the tree that holds its session's line", () => {
    const mesh = new Dispatched();
    const first = mesh.create();
    expect(causeOf(mesh)).toMatchObject([
      { code: 'line', ahead: first, message: expect.stringContaining(`${first} is ahead`) },
    ]);
  });

  test('for room in its tree', () => {
    const mesh = new Dispatched();
    const root = mesh.create({ capability: 'work', stop_conditions: { max_parallel: 1 } });
    mesh.turn(root, [delegation('x'), delegation('y'), delegation('z')]);
    expect(why(mesh, root).causes).toMatchObject([
      { code: 'slots', name: 'x', count: 1 },
      { code: 'max_parallel', name: 'y', count: 2 },
    ]);
  });

  test('for a rate', () => {
    const mesh = new Dispatched({ rates: [{ limit: 2, per: '1h' }] });
    expect(causeOf(mesh)).toMatchObject([{ code: 'rate', message: expect.stringContaining('2 in 1h') }]);
  });

  test('for the end of a suspension, and for an agent as well', () => {
    const suspensions = [{ key: { session_id: SESSION }, until: 2_000_000 }];
    const mesh = new Dispatched({ suspensions, agents: [agent('a', { online: false })] });
    expect(causeOf(mesh)).toMatchObject([
      { code: 'agent_offline', on: 'a' },
      {
        code: 'suspended',
        until: '1970-01-01T00:33:20.000Z',
        commands: [['channels', 'resume', '--session', SESSION]],
      },
    ]);
  });

  test('for the end of maintenance', () => {
    const [cause] = causeOf(new Dispatched({ agents: [agent('a', { maintenance: 'New model' })] }));
    expect([cause.code, cause.commands[0]]).toEqual(['agent_maintenance', ['agents', 'resume', 'a']]);
  });
});

test('a task that waits for 200 children is told what holds them up, with like causes as one', () => {
  const mesh = meshOf([agent('a')]);
  const root = mesh.create();
  mesh.turn(root, [delegation('lead'), ...range(1, 200).map((n) => delegation(`part-${n}`))]);
  mesh.turn(mesh.child(root, 'lead'), [delegation('deep')]);
  const deep = mesh.child(mesh.child(root, 'lead'), 'deep');
  mesh.now += 1000;
  mesh.turn(deep, [{ kind: 'ask', name: 'go', question: 'Go?', schema: { type: 'boolean' } }]);
  mesh.submit(mesh.child(root, 'part-1'));
  mesh.turn(root, []);
  expect(why(mesh, root).causes).toMatchObject([
    {
      code: 'approval',
      task_id: deep,
      on: 'user:admin',
      since: new Date(mesh.now).toISOString(),
      commands: ['yes', 'no'].map((word) => ['answer', `${deep}.q1`, word]),
    },
    { code: 'slots', name: 'part-2', count: 199 },
  ]);
});

test('a dependency leads to the sibling, and from a result that is not accepted to the parent', () => {
  const mesh = meshOf([agent('a')]);
  const root = mesh.create();
  mesh.turn(root, [delegation('first'), delegation('second', { depends_on: ['first', 'later'] })]);
  const second = mesh.child(root, 'second');
  mesh.submit(mesh.child(root, 'first'));
  mesh.turn(root, [{ kind: 'sleep', name: 'nap', millis: 1000 }]);
  expect(why(mesh, second).causes).toMatchObject([
    { code: 'sleep', task_id: root, message: 'It sleeps, in "nap"', until: new Date(mesh.now + 1000).toISOString() },
    { code: 'parent_review', name: 'first', on: 'a' },
    { code: 'depends_on', message: 'It waits for "first" (submitted), "later" (not delegated yet) to be accepted' },
  ]);
});

test('a halt is the cause for each task that it holds, and its command resumes the tree however late', () => {
  const mesh = meshOf([agent('a')]);
  const root = mesh.create({ capability: 'work', stop_conditions: { deadline: '1h' } });
  mesh.turn(root, [delegation('held'), delegation('asks')]);
  mesh.turn(mesh.child(root, 'asks'), [{ kind: 'ask', name: 'go', question: 'Which?' }]);
  mesh.now += 3_600_000;
  mesh.send({ type: 'tick', task_id: root });
  mesh.now += 5 * 3_600_000;
  expect(codes(mesh, root)).toEqual(['halt', 'question']);
  const { causes } = why(mesh, mesh.child(root, 'held'));
  expect(causes).toMatchObject([{ code: 'halt', task_id: root }]);
  expect(causes[0].commands[0]).toEqual(['resume', root, '--deadline', '8h']);
  expect(mesh.move(root, { type: 'resume', stop_conditions: { deadline: '8h' } }).state).toBe('waiting');
});

test('a review is with its agent, and then with a person if that gives no verdict', () => {
  const mesh = meshOf([agent('a'), agent('b')]);
  const root = mesh.create({ agent: 'a', reviewer: 'b' });
  mesh.submit(root);
  expect(why(mesh, root).causes).toMatchObject([
    { code: 'agent_review', on: 'b' },
    { code: 'slots', task_id: `${root}-1` },
  ]);
  mesh.move(`${root}-1`, { type: 'cancel' });
  expect(why(mesh, root).causes).toMatchObject([{ code: 'review', on: 'user:admin' }]);
});

test('a stale task waits for its parent to start over, and then for what it rested on', () => {
  const mesh = meshOf([agent('a')]);
  const root = mesh.create();
  const review = 'criteria';
  const calls = [delegation('first', { review }), delegation('second', { review, depends_on: ['first'] })];
  mesh.turn(root, calls);
  const [first, second] = [mesh.child(root, 'first'), mesh.child(root, 'second')];
  for (const id of [first, second]) mesh.submit(id);
  mesh.move(first, { type: 'rework', reason: 'Wrong year' });
  expect(codes(mesh, second)).toEqual(['slots', 'parent_input']);
  mesh.turn(root, calls);
  expect(codes(mesh, second)).toEqual(['slots', 'stale']);
});

test('a retry, a failure and an end are each said', () => {
  const mesh = meshOf([agent('a')]);
  const [root, other] = [mesh.create(), mesh.create()];
  mesh.turn(root, [], { as: 'failed', error: { name: 'Error', message: 'Broke' } });
  expect(why(mesh, root).causes).toMatchObject([
    { code: 'retry', message: expect.stringContaining('Broke'), until: expect.any(String) },
  ]);
  mesh.move(root, { type: 'cancel' });
  expect(codes(mesh, root)).toEqual(['settled']);
  mesh.turn(other, [], { as: 'failed', error: { name: 'Error', message: 'Broke', retryable: false } });
  expect(why(mesh, other).causes[0].commands).toContainEqual(['retry', other]);
});

test("offers, children and calls that were refused are listed, and a step's own error is not", () => {
  const mesh = meshOf([agent('a'), agent('picky', { capabilities: [{ name: 'judge', evaluates: true }] })]);
  const root = mesh.create();
  mesh.turn(root, [
    { kind: 'step', name: 'fetch', error: { name: 'Error', code: 'not_found', message: 'No page' } },
    delegation('self', { depends_on: ['self'] }),
    delegation('hard', { capability: 'judge' }),
  ]);
  const hard = mesh.child(root, 'hard');
  mesh.claim(hard);
  expect(why(mesh, hard).causes).toMatchObject([{ code: 'offer', on: 'picky' }]);
  mesh.respond(hard, { decision: 'decline', code: 'declined', reason: 'Too hard' });
  expect(why(mesh, root).refusals).toMatchObject([
    { what: 'call', task_id: root, message: 'delegate "self": "self" would wait for itself, through "self"' },
    { what: 'task', name: 'hard', code: 'declined' },
    { what: 'offer', name: 'hard', by: 'picky', message: 'Too hard' },
  ]);
});

test('the lists and their texts are capped, and say what is left out', () => {
  const mesh = meshOf(range(0, 25).map((n) => agent(`a${n}`)));
  const root = mesh.create();
  mesh.turn(
    root,
    range(0, 25).map((n) => delegation(`part-${n}`, { agent: `a${n}` })),
  );
  mesh.turn(mesh.child(root, 'part-0'), [{ kind: 'ask', name: 'long', question: '🙂'.repeat(50_000) }]);
  const { causes, more_causes } = why(mesh, root);
  expect([causes.length, more_causes]).toEqual([20, 6]);
  expect(causes[0].message).toMatch(/: (🙂){400,500}…$/u);
});

test('a wait that nothing explains is called that, however much else is known', () => {
  const mesh = meshOf([agent('a')]);
  const root = mesh.create();
  mesh.turn(root, [delegation('lost'), delegation('sound')]);
  const lost = mesh.child(root, 'lost');
  mesh.tree(root).set(treeField.task(lost), { ...mesh.task(lost), turn: undefined });
  expect(codes(mesh, root)).toEqual(['unexplained', 'slots']);
});

test("the command changes nothing, and another tenant's task looks like a missing one", () => {
  const mesh = meshOf([agent('a')]);
  const task_id = mesh.create();
  const { tree, session, events, reply } = mesh.decide({ type: 'why', task_id, by: PERSON });
  expect([tree.size, session.size, events, reply]).toEqual([0, 0, [], why(mesh, task_id)]);
  expect(() => mesh.send({ type: 'why', task_id, by: { ...PERSON, tenant: 'other' } })).toThrow('There is no task');
});

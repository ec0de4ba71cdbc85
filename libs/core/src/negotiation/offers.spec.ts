import { describe, expect, test } from '@jest/globals';
import { range, type Call, type Verdict } from '#contracts';
import { acceptance, delegation, meshOf, rework, type ByHand } from '../simulation/by-hand.spec.support.js';
import { agent } from '../simulation/store.spec.support.js';

const picky = (id: string, name = 'work', load = 0) => agent(id, { load, capabilities: [{ name, evaluates: true }] });
const LEADER = agent('leader', { capabilities: [{ name: 'lead' }] });
const ACCEPT: Verdict = { decision: 'accept' };
const declined = (reason: string): Verdict => ({ decision: 'decline', code: 'declined', reason });
const needs = (...fields: string[]): Verdict => ({ decision: 'needs_input', fields });
const said = (mesh: ByHand, id: string) => mesh.view(id).negotiations.map((n) => `${n.agent_id}:${n.decision}`);

describe('a refusal', () => {
  test('leads to the next candidate, the fallback and then the delegator, at no run and no retry', () => {
    const mesh = meshOf([picky('a'), picky('b', 'work', 0.9), picky('c', 'other')]);
    const root = mesh.create({ capability: 'work', fallback: 'other', stop_conditions: { max_retries: 0 } });
    mesh.respond(root, declined('Busy'));
    // Nor does it cost its user's rate a second time.
    expect(mesh.task(root).turn?.paced).toBeUndefined();
    mesh.respond(root, { decision: 'timeout', code: 'timeout', reason: 'Silent' });
    mesh.respond(root, declined('Not mine'));
    expect(mesh.view(root)).toMatchObject({
      state: 'rejected',
      executor: null,
      runs: [],
      reason: { code: 'declined', message: 'No agent takes it. "a": Busy; "b": Silent; "c": Not mine' },
    });

    mesh.move(root, { type: 'retry' });
    mesh.respond(root, { decision: 'accept', estimate_ms: 20 });
    expect(said(mesh, root)).toEqual(['a:decline', 'b:timeout', 'c:decline', 'a:accept']);
    expect(mesh.view(root)).toMatchObject({ state: 'running', runs: [{ cause: 'initial', agent_id: 'a' }] });
  });

  test('leaves the task waiting for a candidate that is offline', () => {
    const mesh = meshOf([picky('a'), agent('b', { online: false })]);
    const root = mesh.create();
    mesh.respond(root, declined('Busy'));
    expect(mesh.view(root)).toMatchObject({ state: 'queued', executor: 'b', reason: { code: 'agent_offline' } });
  });

  test('is not what a lost worker has said, until the offer has cost three', () => {
    const mesh = meshOf([picky('a')]);
    const task_id = mesh.create();
    const states = range(1, 3).map(() => {
      mesh.claim(task_id);
      mesh.send({ type: 'expire', task_id, turn_id: mesh.task(task_id).turn?.turn_id ?? '' });
      return mesh.view(task_id).state;
    });
    expect(states).toEqual(['queued', 'queued', 'rejected']);
    expect(mesh.view(task_id)).toMatchObject({ runs: [], reason: { code: 'worker_lost' } });
  });
});

test('an agent that has accepted is not asked again for a retry or rework', () => {
  const mesh = meshOf([picky('a')]);
  const root = mesh.create();
  mesh.respond(root, ACCEPT);
  mesh.submit(root);
  mesh.move(root, { type: 'rework', reason: 'Again' });
  expect(mesh.claim(root).offer).toBeUndefined();
  expect(said(mesh, root)).toEqual(['a:accept']);
});

describe('needs_input', () => {
  const answer = (mesh: ByHand, id: string, value: unknown) =>
    mesh.move(id, { type: 'answer', question_id: mesh.view(id).questions[0]?.question_id ?? '', answer: value });
  const supply = (task_id: string, value?: object, nth = 1): Call => ({
    kind: 'supply',
    name: 'part',
    nth,
    task_id,
    value,
  });

  function asked(agents = [picky('a')]) {
    const mesh = meshOf([LEADER, ...agents]);
    const root = mesh.create({ capability: 'lead' });
    mesh.turn(root, [{ ...delegation('part', { input: { text: 'Hi' } }), supplies: true } as Call]);
    const child = mesh.child(root, 'part');
    mesh.respond(child, needs('to'));
    return { mesh, root, child };
  }

  test('asks a person, and offers the task to the same agent again', () => {
    const mesh = meshOf([picky('a'), picky('b')]);
    const root = mesh.create();
    const { executor } = mesh.view(root);
    mesh.respond(root, needs('to', 'tone'));
    expect(mesh.view(root)).toMatchObject({ state: 'input_required', runs: [] });
    expect(() => answer(mesh, root, { to: 'de' })).toThrow("must have required property 'tone'");
    mesh.directory.agents = mesh.directory.agents.map((one) => ({ ...one, load: Number(one.agent_id === executor) }));
    answer(mesh, root, { to: 'de', tone: 'dry' });
    mesh.respond(root, needs('length'));
    answer(mesh, root, 5);
    expect(mesh.view(root).executor).toBe(executor);
    expect(mesh.claim(root).assignment?.supplied).toEqual({ to: 'de', tone: 'dry', length: 5 });
  });

  test('refuses a mistaken answer, and a retry of a rejected task asks anew', () => {
    const input_schema = { type: 'object', properties: { to: { type: 'string' } } };
    const mesh = meshOf([agent('a', { capabilities: [{ name: 'work', evaluates: true, input_schema }] })]);
    const root = mesh.create({ capability: 'work', input: {} });
    mesh.respond(root, needs('to'));
    expect(() => answer(mesh, root, { too: 'de' })).toThrow('must be an object with "to"');
    expect(() => answer(mesh, root, 7)).toThrow('input/to must be string');
    answer(mesh, root, 'xx');
    mesh.respond(root, declined('No such language'));
    expect(mesh.move(root, { type: 'retry' }).supplied).toBeUndefined();
  });

  test("of a split task's parts asks the parent of the whole", () => {
    const { mesh, root, child } = asked([picky('a'), picky('b', 'work', 0.3), picky('c', 'work', 0.6)]);
    mesh.turn(root, [supply(child, { to: 'de' })]);
    mesh.respond(child, { decision: 'partial' }, [{}, {}]);
    const rest = mesh.view(child).children[1] ?? '';
    mesh.respond(rest, needs('tone'));
    expect(mesh.lastAnswer(root).value).toMatchObject({ need: { task_id: rest, agent_id: 'b', fields: ['tone'] } });
    mesh.turn(root, [supply(rest, { tone: 'dry' }, 2)]);
    expect(mesh.view(rest)).toMatchObject({ state: 'queued', supplied: { tone: 'dry' }, questions: [] });
  });

  test('counts as a refusal after three answers', () => {
    const mesh = meshOf([picky('a')]);
    const root = mesh.create();
    for (const nth of range(1, 3)) {
      mesh.respond(root, needs('to'));
      answer(mesh, root, nth);
    }
    mesh.respond(root, needs('to'));
    expect(mesh.view(root)).toMatchObject({ state: 'rejected', reason: { code: 'needs_input' } });
  });

  test('asks a parent that has said that it will answer, and no person', () => {
    const { mesh, root, child } = asked();
    expect(mesh.view(child)).toMatchObject({ state: 'waiting', questions: [] });
    expect(mesh.lastAnswer(root).value).toEqual({
      need: { task_id: child, agent_id: 'a', fields: ['to'], reason: null },
    });
    mesh.turn(root, [supply(child, { to: 'de' })]);
    mesh.respond(child, ACCEPT);
    mesh.submit(child);
    mesh.turn(root, [acceptance('part', 1)], { as: 'released' });
    expect(mesh.view(child)).toMatchObject({ state: 'accepted', input: { text: 'Hi' }, supplied: { to: 'de' } });
  });

  test('goes to the next agent if the parent has nothing to give', () => {
    const { mesh, root, child } = asked([picky('a'), picky('b', 'work', 0.5)]);
    mesh.turn(root, [supply(child)]);
    mesh.respond(child, ACCEPT);
    expect(said(mesh, child)).toEqual(['a:needs_input', 'a:decline', 'b:accept']);
  });

  test('tells the parent if the child was canceled meanwhile', () => {
    const { mesh, root, child } = asked();
    mesh.move(child, { type: 'cancel' });
    expect(mesh.call(root, supply(child, { to: 'de' })).value).toMatchObject({ state: 'canceled' });
  });
});

describe('partial', () => {
  function splitChild() {
    const mesh = meshOf([LEADER, picky('a'), agent('b', { load: 0.5 })]);
    const root = mesh.create({ capability: 'lead' });
    const whole = delegation('whole', { goal: 'Translate', input: [1, 2], known_facts: ['Be brief'] });
    mesh.turn(root, [whole, delegation('after', { agent: 'b', depends_on: ['whole'] })]);
    const child = mesh.child(root, 'whole');
    mesh.respond(child, { decision: 'partial' }, [{ input: [1] }, { input: [2] }]);
    const [part = '', rest = ''] = mesh.view(child).children;
    return { mesh, root, child, part, rest };
  }

  test('becomes two tasks, whose results reach the delegator and its dependents together', () => {
    const { mesh, root, child, part, rest } = splitChild();
    expect(mesh.view(part)).toMatchObject({ executor: 'a', input: [1], goal: 'Translate', known_facts: ['Be brief'] });
    expect(mesh.view(rest)).toMatchObject({ executor: 'b', input: [2], goal: 'Translate' });
    mesh.submit(rest, { result: 'two', confidence: 0.4, open_questions: ['Sure?'] });
    expect(mesh.view(root).state).toBe('waiting');
    mesh.submit(part, { result: 'one', confidence: 0.9 });

    const payload = { result: ['one', 'two'], confidence: 0.4, open_questions: ['Sure?'] };
    const parts = [
      { task_id: part, agent_id: 'a' },
      { task_id: rest, agent_id: 'b' },
    ];
    expect(mesh.lastAnswer(root).value).toMatchObject({ state: 'submitted', output: { ...payload, parts } });
    expect(mesh.view(part).state).toBe('submitted');
    mesh.call(root, acceptance('whole'));
    expect([child, part, rest].map((id) => mesh.view(id).state)).toEqual(['accepted', 'accepted', 'accepted']);
    expect(mesh.claim(mesh.child(root, 'after')).assignment?.handoff.known_facts).toMatchObject([payload]);
  });

  test('is reworked in both parts', () => {
    const { mesh, root, part, rest } = splitChild();
    for (const id of [part, rest]) mesh.submit(id);
    mesh.turn(root, [rework('whole')]);
    for (const id of [part, rest]) {
      expect(mesh.claim(id).assignment?.feedback).toBe('Too vague');
      mesh.submit(id, { result: 'Better' });
    }
    expect(mesh.lastAnswer(root).value).toMatchObject({ output: { result: ['Better', 'Better'], version: 2 } });
  });

  test('fails with a part, and a retry does only that one again', () => {
    const mesh = meshOf([picky('a'), agent('b', { load: 0.5 })]);
    const root = mesh.create();
    mesh.respond(root, { decision: 'partial' }, [{}, {}]);
    const [part = '', rest = ''] = mesh.view(root).children;
    mesh.submit(part, { result: 1 });
    mesh.turn(rest, [], { as: 'failed', error: { name: 'Error', message: 'No ink', retryable: false } });
    expect(mesh.view(root)).toMatchObject({ state: 'failed', reason: { message: expect.stringContaining('No ink') } });
    mesh.move(root, { type: 'retry' });
    mesh.submit(rest, { result: 2 });
    expect(mesh.view(root)).toMatchObject({ state: 'completed', output: { result: [1, 2] } });
    expect(mesh.view(part).runs).toHaveLength(1);
  });

  test('is a refusal if nobody else could do the rest', () => {
    const mesh = meshOf([picky('a')]);
    const root = mesh.create();
    mesh.respond(root, { decision: 'partial' }, [{}, {}]);
    expect(mesh.view(root)).toMatchObject({ state: 'rejected', children: [] });
    expect(mesh.view(root).reason?.message).toContain('only a part, and nobody the rest');
  });

  test('may be repeated by name, gives one flat list, and ends at a limit', () => {
    const mesh = meshOf([picky('a')]);
    const splitOff = (id: string) => {
      mesh.respond(id, { decision: 'partial' }, [{}, { agent: 'a' }]);
      const [part, rest = id] = mesh.view(id).children;
      if (part) mesh.submit(part, { result: part });
      return rest;
    };
    const root = mesh.create();
    const last = splitOff(splitOff(root));
    mesh.respond(last, ACCEPT);
    mesh.submit(last, { result: 'ctx-store://…', spilled: ['result'] } as never);
    const result = [`${root}-1`, `${root}-3`, 'ctx-store://…'];
    expect(mesh.view(root).output).toMatchObject({ result, spilled: ['result/2'] });

    const endless = mesh.create();
    range(1, 9).reduce(splitOff, endless);
    expect(mesh.view(endless)).toMatchObject({
      state: 'failed',
      reason: { message: expect.stringContaining('too often') },
    });
  });
});

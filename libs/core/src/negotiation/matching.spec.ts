import { describe, expect, test } from '@jest/globals';
import { queueOf, range, type CapabilityDeclaration, type DirectoryEntry } from '#contracts';
import { delegation, meshOf } from '../simulation/by-hand.spec.support.js';
import { agent, directoryOf } from '../simulation/store.spec.support.js';
import { reasonToReroute } from './versions.js';

const able = (id: string, declared: Partial<CapabilityDeclaration>, rest?: Partial<DirectoryEntry>) =>
  agent(id, { capabilities: [{ name: 'work', ...declared }], ...rest });
const SMALL = able('small', { constraints: { max_input_tokens: 10, supported_languages: ['en', 'zh'] } });
const LARGE = able('large', { constraints: { max_input_tokens: 100, supported_languages: ['EN-us'] } });

function takersOf(agents: DirectoryEntry[], spec: object) {
  const mesh = meshOf(agents);
  return [...new Set(range(1, 8).map(() => mesh.view(mesh.create({ capability: 'work', ...spec })).executor))].sort();
}

describe('a task goes only to agents that it fits', () => {
  test.each([
    [{ input: 'x'.repeat(40) }, ['large', 'small']],
    [{ input: 'x'.repeat(41) }, ['large']],
    [{ input: '字'.repeat(11) }, ['large']],
    [{ language: 'zh_CN' }, ['small']],
    [{ language: 'en' }, ['large', 'small']],
    [{ language: 'en-GB' }, ['small']],
    [{ language: 'eng' }, [null]],
    [{ input: 'ctx-store://…', spilled: ['input'], input_tokens: 50 }, ['large']],
  ])('%j: %j', (spec, takers) => expect(takersOf([SMALL, LARGE], spec)).toEqual(takers));

  test('by schema', () => {
    const agents = ['text', 'url'].map((field) => able(field, { input_schema: { type: 'object', required: [field] } }));
    expect(takersOf(agents, { input: { url: 'a' } })).toEqual(['url']);
    const mesh = meshOf(agents);
    expect(mesh.view(mesh.create({ agent: 'text', input: {} })).reason).toEqual({
      code: 'input_schema',
      message: expect.stringContaining("must have required property 'text'"),
    });
  });

  test('where only its worker can judge the input, that is asked before any run', () => {
    const input_schema = { type: 'number' };
    for (const [declared, spec] of [
      [{ input_schema, checks_input: true }, { input: '5' }],
      [{ input_schema }, { input: 'ctx-store://…', spilled: ['input'] }],
    ] as [Partial<CapabilityDeclaration>, object][]) {
      const mesh = meshOf([able('a', declared)]);
      expect(mesh.claim(mesh.create({ capability: 'work', ...spec })).offer).toBe(true);
      expect(mesh.claim(mesh.create({ capability: 'work', input: 5 })).offer).toBeUndefined();
    }
  });

  test('by the availability that a capability declares', () => {
    expect(takersOf([able('a', { availability: 'maintenance' }), able('b', { availability: 'online' })], {})).toEqual([
      'b',
    ]);
  });
});

test('a task that fits nobody is rejected without a turn, with each limit and the actual figure', () => {
  const mesh = meshOf([
    SMALL,
    LARGE,
    able('german', { constraints: { max_input_tokens: 200, supported_languages: ['de'] } }),
  ]);
  const root = mesh.create();
  mesh.turn(root, [delegation('long', { input: 'x'.repeat(4000), language: 'en' })]);
  const child = mesh.child(root, 'long');
  expect(mesh.task(child).turns).toBe(0);
  expect(mesh.view(child).negotiations).toMatchObject([
    { agent_id: 'small', decision: 'unfit', limit: 10, actual: 1000 },
    { agent_id: 'large', decision: 'unfit', limit: 100, actual: 1000 },
    { agent_id: 'german', decision: 'unfit', code: 'supported_languages' },
  ]);
  const message = expect.stringMatching(/"small".* 10, .* 1000 tokens; "large".* 100, .*"german": It supports de/);
  expect(mesh.lastAnswer(root).value).toMatchObject({
    state: 'rejected',
    reason: { code: 'max_input_tokens', limit: 100, actual: 1000, message },
  });
});

describe('the fallback', () => {
  const general = agent('general', { capabilities: [{ name: 'anything' }] });

  test('gets only what fits nobody else', () => {
    expect(takersOf([SMALL, general], { fallback: 'anything' })).toEqual(['small']);
    expect(takersOf([SMALL, general], { fallback: 'anything', language: 'de' })).toEqual(['general']);
  });

  test('that is forgotten later costs the task nothing', () => {
    const mesh = meshOf([SMALL, general]);
    const root = mesh.create({ capability: 'work', fallback: 'anything' });
    mesh.directory = directoryOf([SMALL]);
    expect(mesh.reroute(root)).toMatchObject({ state: 'queued', executor: 'small' });
  });

  test('hides no misspelling, its own included', () => {
    const mesh = meshOf([SMALL, general]);
    expect(() => mesh.create({ capability: 'wrok', fallback: 'anything' })).toThrow('The nearest is "work"');
    expect(() => mesh.create({ capability: 'work', fallback: 'anythin' })).toThrow('The nearest is "anything"');
  });
});

test('the least load wins, whether workers told it, it is declared, or it waits in this runtime', () => {
  expect(takersOf([agent('a', { load: 0.5 }), agent('b', { load: 0.25 })], {})).toEqual(['b']);
  expect(takersOf([agent('a', { load: 0.25 }), able('b', { current_load: 0.5 })], {})).toEqual(['a']);
  const mesh = meshOf([agent('a', { slots: 1 }), agent('b', { slots: 9 })]);
  const root = mesh.create();
  mesh.gate.turnsIn = (queue) => (queue === queueOf('default', 'b', '1', 'default') ? 4 : 0);
  mesh.turn(
    root,
    range(1, 16).map((nth) => delegation(`part-${nth}`)),
  );
  expect(mesh.view(root).children.filter((id) => mesh.view(id).executor === 'a')).toHaveLength(2);
});

describe("an operator's orders", () => {
  const v2 = (rest?: Partial<DirectoryEntry>) => agent('a', { version: '2', since: 1, ...rest });

  test('maintenance sends new tasks elsewhere, and those that cannot move say why they wait', () => {
    const mesh = meshOf([agent('a')]);
    const [named, free] = [mesh.create({ agent: 'a' }), mesh.create()];
    mesh.directory = directoryOf([agent('a', { maintenance: 'New model' }), agent('b')]);
    expect(mesh.reroute(free)).toMatchObject({ executor: 'b', reason: null });
    expect(mesh.reroute(named)).toMatchObject({ executor: 'a', reason: { code: 'agent_maintenance' } });
    expect(mesh.view(named).reason?.message).toContain('New model');
  });

  test('after a rollback no new run takes the withdrawn version, even if the other is offline', () => {
    const mesh = meshOf([agent('a'), v2()]);
    const [waiting, begun] = [mesh.create(), mesh.create()];
    mesh.turn(begun, [], { as: 'released' });
    mesh.directory = directoryOf([agent('a', { online: false }), v2({ withdrawn: true })]);
    expect(mesh.reroute(waiting).reason?.message).toContain('No worker is serving version 1');
    expect(mesh.reroute(begun).reason).toBeNull();
    expect(mesh.task(begun).route?.version).toBe('2');
  });

  test('a run that is moved keeps its journal and its retries, and one that waits is not woken', () => {
    const mesh = meshOf([agent('a')]);
    const root = mesh.create();
    mesh.turn(root, [{ kind: 'step', name: 'read', value: 1 }], { as: 'released' });
    mesh.turn(root, [{ kind: 'sleep', name: 'nap', millis: 10 }]);
    expect(() => mesh.move(root, { type: 'reassign' })).toThrow('on version 1, the current one');
    mesh.directory = directoryOf([agent('a'), v2()]);
    expect(mesh.move(root, { type: 'reassign' }).state).toBe('waiting');

    mesh.now += 10;
    mesh.send({ type: 'tick', task_id: root });
    expect(mesh.claim(root).journal.entries).toMatchObject([{ value: 1 }, { key: 'sleep:"nap"' }]);
    expect(mesh.task(root).retries).toBe(0);
    expect(mesh.view(root).runs).toMatchObject([
      { agent_version: '1', outcome: 'canceled', error: 'Moved to version 2 by admin' },
      { agent_version: '2', cause: 'reassign' },
    ]);
  });

  test.each([
    ['serves it alone', [agent('a')], false],
    ['has a rival', [agent('a'), agent('b')], false],
    ['is offline alone', [agent('a', { online: false })], true],
    ['is offline, and a rival is not', [agent('a', { online: false }), agent('b')], true],
    ['has a newer version', [agent('a'), v2()], true],
    ['has a newer version that is withdrawn', [agent('a'), v2({ withdrawn: true })], false],
    ['is in maintenance', [agent('a', { maintenance: 'Soon' })], true],
    ['is forgotten', [], true],
  ])("a queue's turns are looked at again when its agent %s: %#", (_, agents, again) => {
    const reason = reasonToReroute([['default', directoryOf(agents)]], queueOf('default', 'a', '1', 'default'));
    expect(reason !== undefined).toBe(again);
  });
});

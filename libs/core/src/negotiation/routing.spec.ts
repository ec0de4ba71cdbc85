import { describe, expect, test } from '@jest/globals';
import { range } from '#contracts';
import { delegation, meshOf } from '../simulation/by-hand.spec.support.js';
import { agent, directoryOf } from '../simulation/store.spec.support.js';

describe('a root', () => {
  test.each([
    [{ capability: 'wrok' }, 'There is no capability "wrok". The nearest is "work".'],
    [{ agent: 'editr' }, 'There is no agent "editr". The nearest is "editor", then "writer".'],
    [{ team: 'dsk' }, 'There is no team "dsk". The nearest is "desk".'],
    [{ team: 'desk', agent: 'writer' }, 'Team "desk" is led by "editor", not by "writer"'],
    [{ goal: 'Anything' }, 'A task must name a capability, an agent or a team'],
  ])('asked for as %j is refused, and leaves no record', (spec, message) => {
    const mesh = meshOf([agent('editor'), agent('writer')], [{ name: 'desk', leader: 'editor' }]);
    expect(() => mesh.create(spec)).toThrow(message);
    expect([...mesh.session, ...mesh.tasks()]).toEqual([]);
  });

  test('goes to an online agent of its environment', () => {
    const mesh = meshOf([
      agent('elsewhere'),
      agent('offline', { environment: 'gpu', online: false }),
      agent('ready', { environment: 'gpu' }),
    ]);
    const roots = range(1, 10).map(() => mesh.create({ capability: 'work', environment: 'gpu' }));
    expect(new Set(roots.map((id) => mesh.view(id).executor))).toEqual(new Set(['ready']));
  });

  test('waits, visibly, for an agent that is offline', () => {
    const mesh = meshOf([agent('a', { online: false })]);
    expect(mesh.view(mesh.create())).toMatchObject({ state: 'queued', reason: { code: 'agent_offline' } });
  });
});

describe('children', () => {
  test('are spread over the agents that can take them', () => {
    const mesh = meshOf([agent('a'), agent('b')]);
    const root = mesh.create();
    mesh.turn(
      root,
      ['w', 'x', 'y', 'z'].map((name) => delegation(name)),
    );
    const executors = mesh.view(root).children.map((id) => mesh.view(id).executor);
    expect(executors.sort()).toEqual(['a', 'a', 'b', 'b']);
  });

  test('go to members of the team or to the delegator itself, and are otherwise rejected without a run', () => {
    const team = { name: 'desk', leader: 'editor', members: ['writer'] };
    const mesh = meshOf([agent('editor'), agent('writer'), agent('outsider')], [team]);
    const root = mesh.create({ team: 'desk' });
    mesh.turn(
      root,
      ['writer', 'editor', 'outsider'].map((name) => delegation(name, { agent: name })),
    );
    expect(mesh.view(root).children.map((id) => mesh.view(id))).toMatchObject([
      { state: 'queued', executor: 'writer' },
      { state: 'queued', executor: 'editor' },
      { state: 'rejected', reason: { code: 'not_a_member' }, runs: [] },
    ]);
    expect(mesh.lastAnswer(root).value).toMatchObject({ state: 'rejected' });
  });
});

test('a live run stays on its version, and the next run takes the newest', () => {
  const mesh = meshOf([agent('a')]);
  const root = mesh.create();
  mesh.claim(root);
  mesh.directory = directoryOf([agent('a'), agent('a', { version: '2', since: 1 })]);
  mesh.turn(root, [], { as: 'released' });
  expect(mesh.task(root).route?.version).toBe('1');

  mesh.submit(root);
  mesh.move(root, { type: 'rework', reason: 'Again' });
  mesh.claim(root);
  expect(mesh.view(root).runs.map((run) => run.agent_version)).toEqual(['1', '2']);
});

test('a stranded turn moves to an agent that is online, and can no longer be claimed from its old queue', () => {
  const mesh = meshOf([agent('a')]);
  const task_id = mesh.create();
  const { turn_id = '', queue = '' } = mesh.task(task_id).turn ?? {};
  mesh.directory = directoryOf([agent('a', { online: false }), agent('b')]);
  mesh.send({ type: 'reroute', task_id, turn_id });

  const stale = { type: 'claim', task_id, turn_id, queue, worker: 'w', claim_id: 'c' } as const;
  expect(() => mesh.send(stale)).toThrow('belongs to another claim');
  mesh.claim(task_id);
  expect(mesh.view(task_id).runs).toMatchObject([{ agent_id: 'b' }]);
});

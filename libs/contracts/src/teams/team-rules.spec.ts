import { describe, expect, test } from '@jest/globals';
import type { Team } from '../directory/directory.js';
import { MAX_FAULTS, pathText } from '../common/faults.js';
import type { PlanTask } from './plan.js';
import { teamFaults } from './team-rules.js';

type Fields = Omit<Team, 'name'>;

const faultsOf = (fields: Fields, teams: Team[] = [], agents: string[] = []) =>
  teamFaults({ name: 'desk', ...fields }, { teams, isAgent: (name) => agents.includes(name) }).map(
    ({ path, message }) => `${pathText(path.slice(1))} | ${message}`,
  );
const only = (fault: string) => [expect.stringContaining(fault)];

const peer: Fields = { topology: 'peer', members: ['a', 'b', 'c'], integrator: 'a', disagreement: 'majority' };
const above = (...members: string[]): Fields => ({ topology: 'hierarchical', leader: 'a', members });
const first: PlanTask = { name: 'first', agent: 'a' };
const planned = (second: Partial<PlanTask>, fields?: Fields): Fields => ({
  members: ['a', 'b', 'c', 'checker'],
  ...fields,
  plan: [first, { name: 'second', agent: 'b', ...second }],
});

test.each<Fields>([
  {},
  { topology: 'hierarchical', members: ['a'] },
  { ...peer, leader: 'a', review: 'peers' },
  { ...peer, members: ['b'] },
  { inbox: { review: { default: 'accept', expires_in: '1d' }, approval: { default: false } } },
  { plan: [{ name: 'any', agent: 'anyone', reviewer: 'other' }] },
  planned({ input: { n: 1 }, input_from: { x: 'first.x.0', y: 'input' }, reviewer: 'checker' }),
  planned({ input_from: 'first', reviewer: 'user:legal' }, { result_from: { all: 'second' } }),
  planned({ agent: undefined, capability: 'write', reviewer: 'person' }),
  planned({ reviewer: ['a', 'c'] }, { ...peer, members: ['b', 'c'] }),
  planned({ review: 'peers' }, peer),
  planned({ agent: undefined, team: 'c' }, { topology: 'hierarchical' }),
])('%j is sound', (fields) => {
  expect(faultsOf(fields)).toEqual([]);
});

test.each<[string, Fields]>([
  ['integrator | integrator must be given', { ...peer, integrator: undefined }],
  ['disagreement | disagreement must be given', { ...peer, disagreement: undefined }],
  ['members | members must be at least two', { ...peer, members: ['a', 'a'] }],
  ['members | members must be at least two', { ...peer, members: undefined }],
  ['leader | leader "b" is not the integrator, "a"', { ...peer, leader: 'b' }],
  ['integrator | integrator is only for a peer team', { integrator: 'a' }],
  ['disagreement | disagreement is only for a peer team', { topology: 'hierarchical', disagreement: 'majority' }],
  ['review | review is only for a peer team', { review: 'peers' }],
  ['inbox.review.default | default has no effect', { inbox: { review: { default: 'accept' } } }],
  ['result_from | result_from needs a plan', { result_from: 'first' }],
  ['leader | leader cannot stand beside a plan', planned({}, { leader: 'a' })],
  ['plan | plan must have 1 to 200 tasks, and has 0', { plan: [] }],
  ['plan | plan must have 1 to 200 tasks, and has 201', { plan: Array<PlanTask>(201).fill(first) }],
  ['plan[1].name | name "first" is that of an earlier task', planned({ name: 'first' })],
  ['plan[1].name | name "input" stands for', planned({ name: 'input' })],
  ['plan[1].name | name "v1.2" has a dot', planned({ name: 'v1.2' })],
  ['plan[1].agent | agent must be given for "second"', planned({ agent: undefined })],
  ['plan[1].agent | agent "cheker" is not in members (the nearest is "checker")', planned({ agent: 'cheker' })],
  ['plan[1].reviewer | reviewer "cheker" is not in members', planned({ reviewer: 'cheker' })],
  ['plan[1].team | team "far" is not in members', planned({ team: 'far' }, { topology: 'hierarchical' })],
  ['plan[1].team | team "c" can take a task only in a hierarchical team', planned({ team: 'c' })],
  ['plan[1].reviewer | reviewer "b" is the task\'s own agent', planned({ reviewer: ['a', 'b'] }, peer)],
  ['plan[1].reviewer | reviewer can be several agents only in a peer', planned({ reviewer: ['a', 'c'] })],
  ['plan[1].review | review can be "peers" only in a peer', planned({ review: 'peers' })],
  ['plan[1].review | review cannot stand beside reviewer', planned({ review: 'criteria', reviewer: 'a' })],
  ['plan[1].depends_on[1] | depends_on names "frist", which', planned({ depends_on: ['first', 'frist'] })],
  ['plan[1].input_from.x | x names "inptu", which', planned({ input_from: { x: 'inptu.x' } })],
  ['"secnd", which is no task of the plan (the nearest is "second")', planned({}, { result_from: 'secnd.text' })],
  ['plan[1].input | input must be an object', planned({ input: [1], input_from: { x: 'first' } })],
  ['plan[1].input_from | input_from is the whole input', planned({ input: {}, input_from: 'first' })],
  ['waits for the next: second → second', planned({ depends_on: ['second'] })],
])('%s', (fault, fields) => {
  expect(faultsOf(fields)).toEqual(only(fault));
});

test('a cycle is told once, without the tasks that only lead into it', () => {
  const plan = [
    { name: 'outside', agent: 'a', depends_on: ['x'] },
    { name: 'x', agent: 'a', input_from: 'y.text' },
    { name: 'y', agent: 'a', depends_on: ['z'] },
    { name: 'z', agent: 'a', depends_on: ['x'] },
  ];
  expect(faultsOf({ plan })).toEqual([expect.stringMatching(/^plan\[1\].input_from .*: x → y → z → x$/)]);
});

test('only the first faults are told', () => {
  const depends_on = Array.from({ length: 5000 }, (_, nth) => `missing-${nth}`);
  expect(faultsOf(planned({ depends_on }))).toHaveLength(MAX_FAULTS);
});

describe('among other teams,', () => {
  const inner = { name: 'inner', leader: 'b' };

  test('a team is a member only in a hierarchy, unless an agent has its name', () => {
    const members = ['a', 'inner'];
    expect(faultsOf(above(...members), [inner])).toEqual([]);
    expect(faultsOf({ members }, [inner])).toEqual(only('members[1] | members has the team "inner"'));
    expect(faultsOf({ members }, [inner], ['inner'])).toEqual([]);
    expect(faultsOf({ members }, [{ ...inner, leader: 'inner' }])).toEqual([]);
    expect(faultsOf({ members, leader: 'inner' }, [inner])).toEqual([]);
    expect(faultsOf({ members: ['desk'] })).toEqual([]);
  });

  test('a member team needs someone answerable, whichever comes last', () => {
    expect(faultsOf(above('inner'), [{ name: 'inner' }])).toEqual(only('members[0] | the member team "inner" has no'));
    const outer = { name: 'outer', ...above('desk') };
    expect(faultsOf({}, [outer])).toEqual(only('leader | leader must be given, or a plan: as a member of "outer"'));
    for (const fields of [{ leader: 'a' }, peer, planned({})]) expect(faultsOf(fields, [outer])).toEqual([]);
    expect(faultsOf({}, [{ ...outer, topology: 'supervisor' }])).toEqual([]);
  });

  test('teams may not contain each other, also by way of a plan', () => {
    const teams: Team[] = [
      { name: 'middle', ...above('low') },
      { name: 'low', topology: 'hierarchical', plan: [{ name: 'up', team: 'desk' }] },
    ];
    expect(faultsOf(above('a', 'middle'), teams)).toEqual([
      'members[1] | "middle" makes teams contain each other: desk → middle → low → desk',
    ]);
    expect(faultsOf(above('desk'))).toEqual(only('desk → desk'));
  });

  test('the team that it replaces does not count', () => {
    const teams = [
      { name: 'desk', ...above('inner') },
      { name: 'inner', ...above('desk') },
    ];
    expect(faultsOf(above('a'), teams)).toEqual([]);
  });
});

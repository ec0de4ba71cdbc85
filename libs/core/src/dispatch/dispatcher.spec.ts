import { describe, expect, test } from '@jest/globals';
import { queueOf, range, rootIds, taskOf, type Directory, type PendingTurn, type TaskRecord } from '#contracts';
import { agent, directoryOf } from '../simulation/store.spec.support.js';
import { backlogsOf, Conditions, Dispatcher, type TaskChange } from '../index.js';

const TENANT = 'default';
const queue = (agentId: string): string => queueOf(TENANT, agentId, '1', 'default');

/** Turns go by names such as `a` for a root and `a-1` for its child. Agents `x` and `y` have one slot each. */
class Desk {
  private readonly turns = new Map<string, PendingTurn>();
  private readonly names = new Map<string, string>();
  private offered: string[] = [];

  constructor(
    directory: Partial<Directory> = {},
    readonly dispatcher = new Dispatcher(20_000, 50_000),
  ) {
    this.adopt(directory);
  }

  adopt(directory: Partial<Directory>, now = 0): void {
    const agents = [agent('x', { slots: 1 }), agent('y', { slots: 1 })];
    this.dispatcher.adopt(new Conditions([[TENANT, { ...directoryOf(agents), ...directory }]], now));
    this.advance();
  }

  /** `ending` names a turn that ends in the same decision. */
  add(name: string, fields: Partial<PendingTurn> = {}, ending?: string): void {
    const [root = '', child] = name.split('-');
    const { user = 'ann', session_id = root } = fields;
    const { task_id } = rootIds({ tenant: TENANT, user }, session_id, root);
    const at = this.turns.size;
    const turn: PendingTurn = {
      ...{ turn_id: `${task_id}${child ? `-${child}` : ''}.r1.t1`, queue: queue('x'), queued_at: at, ticket: [at, at] },
      ...{ tenant: TENANT, user, model: 'x', session_id, environment: 'default', ordered_by: 'session_environment' },
      ...{ priority: 0, max_parallel: 64, paced: child ? undefined : true },
      ...fields,
    };
    this.turns.set(name, turn);
    this.names.set(turn.turn_id, name);
    this.dispatcher.follow(0, { tasks: ending ? [this.change(ending, false)] : [], queued: [turn] });
    this.advance();
  }

  claim(name: string): void {
    this.apply(this.change(name, true));
  }

  end(name: string): void {
    this.apply(this.change(name, false));
  }

  /** By default, as many as are wanted. */
  permit(count?: number): void {
    const { pacing, conditions } = this.dispatcher;
    for (const lane of [...pacing.wanting]) pacing.permit(lane, count ?? pacing.wantOf(lane, conditions));
    this.advance();
  }

  rootOf(name: string): string {
    return taskOf(this.turns.get(name)?.turn_id ?? '');
  }

  /** What has been offered since the last call. */
  offers(): string[] {
    this.advance();
    return this.offered.splice(0);
  }

  /** Runs what is offered, one by one, and gives the order. */
  run(count = Infinity): string[] {
    const order: string[] = [];
    for (let name; order.length < count && (name = this.offered.shift()); order.push(name)) {
      this.claim(name);
      this.end(name);
    }
    return order;
  }

  private change(name: string, claimed: boolean): TaskChange {
    const turn = this.turns.get(name);
    const after = claimed ? { turn: { ...turn, claim: {} } } : {};
    return { before: { turn } as TaskRecord, after: after as TaskRecord };
  }

  private apply(change: TaskChange): void {
    this.dispatcher.follow(0, { tasks: [change], queued: [] });
    this.advance();
  }

  private advance(): void {
    this.offered.push(...this.dispatcher.advance().map(({ turn_id }) => this.names.get(turn_id) ?? ''));
  }
}

describe('pacing', () => {
  test("20,000 tasks fill their user's channel alone, and another user's task is third", () => {
    const desk = new Desk();
    for (const n of range(1, 20_000)) desk.add(`a${n}`);
    expect(() => desk.dispatcher.assertRoom({ tenant: TENANT, user: 'ann' })).toThrow('"ann" has 20000 tasks');
    desk.dispatcher.assertRoom({ tenant: TENANT, user: 'bob' });
    desk.add('b', { user: 'bob' });
    expect(backlogsOf(desk.dispatcher, 0, TENANT).user).toMatchObject({
      total: 20_001,
      channels: [
        { key: { user: 'ann', model: 'x' }, backlog: 20_000, oldest_at: 0, consumers: ['w'] },
        { key: { user: 'bob', model: 'x' }, backlog: 1, oldest_at: 20_000, consumers: ['w'] },
      ],
    });
    expect(desk.run(4)).toEqual(['a1', 'a2', 'b', 'a3']);
    desk.dispatcher.assertRoom({ tenant: TENANT, user: 'ann' });
  });

  test("users share one bound for all their turns, children too, and a claim gives a turn's place back", () => {
    const desk = new Desk();
    const assertRoom = (user: string) => () => desk.dispatcher.assertRoom({ tenant: TENANT, user });
    desk.add('a');
    for (const n of range(1, 19_999)) desk.add(`a-${n}`);
    for (const n of range(1, 12_500)) desk.add(`b${n}`, { user: 'bob' });
    expect(assertRoom('ann')).toThrow('"ann" has no share left of the 50000 turns');
    expect(assertRoom('bob')).toThrow('"bob" has no share left');
    expect(assertRoom('cyd')).not.toThrow();
    desk.claim('a');
    expect(assertRoom('bob')).not.toThrow();
  });

  test("unless it is given, that bound leaves a user all of a channel's capacity", () => {
    const desk = new Desk({}, new Dispatcher(120_000));
    desk.add('a');
    for (const n of range(1, 119_000)) desk.add(`a-${n}`);
    expect(() => desk.dispatcher.assertRoom({ tenant: TENANT, user: 'ann' })).not.toThrow();
  });

  test('the report has an old channel of one turn beside a hundred deeper ones, and only its own tenant', () => {
    const desk = new Desk();
    desk.add('foreign', { tenant: 'acme', user: 'stuck' });
    desk.add('old', { user: 'stuck', queue: queue('y') });
    for (const n of range(1, 300)) desk.add(`a${n}`, { user: `u${n % 150}` });
    const { user, queues } = backlogsOf(desk.dispatcher, 0, TENANT);
    expect(user.channels.map(({ backlog }) => backlog)).toEqual([...range(1, 100).map(() => 2), 1]);
    const { task_id } = rootIds({ tenant: TENANT, user: 'stuck' }, 'old', 'old');
    expect(user.channels.at(-1)).toMatchObject({ key: { user: 'stuck' }, oldest_at: 1, task_id });
    expect(queues).toEqual([
      { queue: queue('y'), backlog: 1, oldest_at: 1 },
      { queue: queue('x'), backlog: 300, oldest_at: 2 },
    ]);
  });

  test("one user's children do not crowd out another user", () => {
    const desk = new Desk();
    for (const n of range(1, 50)) desk.add(`a-${n}`);
    desk.add('b', { user: 'bob' });
    expect(desk.run(4)).toEqual(['a-1', 'a-2', 'b', 'a-3']);
  });

  test("priority orders a user's own tasks, and buys nothing from another user", () => {
    const desk = new Desk();
    desk.add('first');
    for (const [name, priority] of Object.entries({ low: -1, plain: 0, 'begun-1': 0, high: 5, top: 9 }))
      desk.add(name, { priority });
    desk.add('b', { user: 'bob', priority: -9 });
    expect(desk.run()).toEqual(['first', 'top', 'b', 'high', 'begun-1', 'plain', 'low']);
  });

  test('under a rate each root needs a permit, and a child none', () => {
    const desk = new Desk({ rates: [{ limit: 1, per: '1s', model: 'x' }] });
    const { pacing } = desk.dispatcher;
    for (const name of ['a', 'b', 'c', 'begun-1']) desk.add(name);
    desk.add('elsewhere', { queue: queue('y'), model: 'y' });
    expect(desk.run()).toEqual(['begun-1', 'elsewhere']);
    desk.permit(2);
    desk.add('d');
    expect(desk.run()).toEqual(['a', 'b']);
    desk.adopt({ rates: [] });
    expect(desk.run()).toEqual(['c', 'd']);
    expect(pacing.wanting.size).toBe(0);
  });

  test('a root keeps its permit through a suspension, whether or not it was offered', () => {
    const rates = [{ limit: 2, per: '1h' }];
    const desk = new Desk({ rates });
    for (const name of ['a', 'b', 'c']) desk.add(name);
    desk.permit(2);
    expect(desk.offers()).toEqual(['a']);
    desk.adopt({ rates, suspensions: [{ key: { user: 'ann' }, until: null }] });
    desk.adopt({ rates });
    expect(desk.run()).toEqual(['a', 'b']);
  });

  test("no more than a rate's limit of roots wait with their permits for a worker", () => {
    const desk = new Desk({ rates: [{ limit: 2, per: '1s' }], agents: [agent('x', { slots: 10 })] });
    for (const n of range(1, 9)) desk.add(`a${n}`);
    for (let round = 0; round < 3; round++) desk.permit();
    expect(desk.offers()).toEqual(['a1', 'a2']);
    desk.claim('a1');
    for (let round = 0; round < 3; round++) desk.permit();
    expect(desk.offers()).toEqual(['a3']);
  });

  test("a user's own rate replaces the common one for the same model only", () => {
    const rates = [
      { limit: 1, per: '1s' },
      { limit: 2, per: '1m', model: 'x' },
      { limit: 3, per: '1h', user: 'ann' },
    ];
    const desk = new Desk({ rates });
    desk.add('a');
    desk.add('b', { user: 'bob' });
    const { turns, conditions } = desk.dispatcher;
    const limits = [...turns.values()].map((turn) => conditions.buckets(turn).map((b) => `${b.limit}/${b.millis}`));
    expect(limits).toEqual([
      ['3/3600000', '2/60000'],
      ['1/1000', '2/60000'],
    ]);
  });
});

describe('a line', () => {
  const chat = { session_id: 'chat' };

  test('runs its trees one at a time and in order, whatever their priority, and each environment has its own', () => {
    const desk = new Desk();
    desk.add('a', chat);
    desk.add('b', { ...chat, queue: queue('y') });
    desk.add('c', { ...chat, priority: 9 });
    desk.claim('a');
    desk.add('gpu', { ...chat, environment: 'gpu' });
    desk.claim('gpu');
    expect(desk.offers()).toEqual(['a', 'gpu']);
    desk.add('a-1', chat, 'a');
    expect(desk.run()).toEqual(['a-1', 'b', 'c']);
  });

  test('is given up by a tree with nothing to run, which rejoins at the back', () => {
    const desk = new Desk();
    for (const name of ['a', 'b', 'c']) desk.add(name, chat);
    expect(desk.run(1)).toEqual(['a']);
    desk.add('a-1', chat);
    expect(desk.run()).toEqual(['b', 'c', 'a-1']);
  });

  test('lets trees that have begun pass a root that waits for its rate, and keeps the roots in order', () => {
    const desk = new Desk({ rates: [{ limit: 1, per: '1h', user: 'ann' }] });
    desk.add('a', chat);
    desk.add('b', { ...chat, user: 'bob' });
    desk.add('x-1', chat);
    desk.add('y-1', { ...chat, user: 'bob' });
    expect(desk.run()).toEqual(['x-1', 'y-1']);
    desk.permit();
    desk.add('z-1', chat);
    expect(desk.run()).toEqual(['a', 'b', 'z-1']);
    expect(desk.dispatcher.turns.size).toBe(0);
  });

  test('lets them pass too when the rate comes later', () => {
    const desk = new Desk();
    desk.add('busy');
    desk.add('a', chat);
    desk.add('x-1', chat);
    desk.adopt({ rates: [{ limit: 1, per: '1h' }] });
    expect(desk.run()).toEqual(['busy', 'x-1']);
  });

  test('is given up by a tree whose agent goes offline', () => {
    const desk = new Desk();
    desk.add('a', chat);
    desk.add('b', { ...chat, queue: queue('y') });
    desk.adopt({ agents: [agent('x', { online: false }), agent('y')] });
    expect(desk.offers()).toEqual(['a', 'b']);
    expect(desk.dispatcher.hasOffered(`${desk.rootOf('a')}.r1.t1`)).toBe(false);
    desk.claim('b');
    desk.adopt({});
    expect(desk.offers()).toEqual([]);
    desk.end('b');
    expect(desk.run()).toEqual(['a']);
  });

  test('lets max_parallel turns through, and a waking leader before its children', () => {
    const desk = new Desk({ agents: [agent('x', { slots: 10 })] });
    for (const n of range(1, 4)) desk.add(`a-${n}`, { max_parallel: 2 });
    desk.add('a', { turn_id: `${desk.rootOf('a-1').slice(0, -2)}.r1.t2`, paced: undefined });
    desk.claim('a-1');
    expect(desk.offers()).toEqual(['a-1', 'a-2']);
    desk.end('a-1');
    expect(desk.offers()).toEqual(['a']);
  });

  test('of a user waits for state to grant it', () => {
    const desk = new Desk();
    const { lines } = desk.dispatcher;
    const bids = () => [...lines.toBid.values()].map(({ partition, line }) => lines.bidFor(partition, line)?.root_id);
    for (const name of ['a', 'b']) desk.add(name, { ordered_by: 'user' });
    lines.grant(desk.rootOf('b'));
    expect([desk.offers(), bids()]).toEqual([[], [desk.rootOf('a')]]);
    lines.grant(desk.rootOf('a'));
    expect(desk.offers()).toEqual(['a']);
    desk.end('a');
    expect([desk.offers(), bids()]).toEqual([[], [desk.rootOf('b')]]);
  });
});

test.each([
  [{ user: 'ann' }, ['a-1', 'bob']],
  [{ user: 'ann', model: 'y' }, ['a-1', 'bob', 'ann']],
  [{ session_id: 'a' }, ['bob', 'ann', 'other']],
  [{ session_id: 'a', environment: 'gpu' }, ['a-1', 'bob', 'ann', 'other']],
])('suspending %j leaves %j, until its time is up', (key, expected) => {
  const suspensions = [{ key, until: 10 }];
  const desk = new Desk({ suspensions });
  desk.add('a-1');
  desk.add('bob', { user: 'bob' });
  desk.add('ann');
  desk.add('other', { model: 'y' });
  expect(desk.run()).toEqual(expected);
  expect(desk.dispatcher.conditions.until).toBe(10);
  desk.adopt({ suspensions }, 10);
  expect(desk.run()).toHaveLength(4 - expected.length);
  expect(desk.dispatcher.turns.size).toBe(0);
});

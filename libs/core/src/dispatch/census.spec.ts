import { expect, test } from '@jest/globals';
import { queueOf, range, rootIds, type Directory, type PendingTurn } from '#contracts';
import { censusOf, Conditions, Dispatcher } from '../index.js';
import { agent, directoryOf } from '../simulation/store.spec.support.js';

const tenant = 'default';
const queue = (agentId: string): string => queueOf(tenant, agentId, '1', 'default');
let made = 0;

/** A root for the agent `x`, or with `child` a child in the tree of that session. */
function turn(session_id: string, fields: Partial<PendingTurn> = {}, child?: number): PendingTurn {
  const at = (made += 1);
  const { task_id } = rootIds({ tenant, user: 'ann' }, session_id, child ? 'tree' : `${at}`);
  return {
    ...{ turn_id: `${task_id}${child ? `-${child}` : ''}.r1.t1`, queue: queue('x'), queued_at: at, ticket: [at, at] },
    ...{ tenant, user: 'ann', model: 'x', session_id, environment: 'default', ordered_by: 'session_environment' },
    ...{ priority: 0, max_parallel: 3, starts: true, paced: child ? undefined : true, ...fields },
  };
}

function dispatcherOf(queued: PendingTurn[], directory: Partial<Directory>, x: object): Dispatcher {
  const dispatcher = new Dispatcher(1000);
  const agents = [agent('x', { slots: 1, ...x }), agent('y')];
  dispatcher.adopt(new Conditions([[tenant, { ...directoryOf(agents), ...directory }]]));
  dispatcher.follow(0, { tasks: [], queued });
  dispatcher.advance();
  return dispatcher;
}

const runnableIn = (dispatcher: Dispatcher): number =>
  censusOf(dispatcher, new Set([0])).queues.find((one) => one.queue === queue('x'))?.runnable ?? 0;
const sessions = (count: number): PendingTurn[] => range(1, count).map((nth) => turn(`s${nth}`));

test.each<[string, number, PendingTurn[], Partial<Directory>?, object?]>([
  ['roots of their own sessions', 5, sessions(5)],
  ['roots of one session', 1, range(1, 5).map(() => turn('one'))],
  ["children past their tree's max_parallel", 3, range(1, 5).map((nth) => turn('one', {}, nth))],
  ["a root behind another agent's", 0, [turn('one', { queue: queue('y') }), turn('one')]],
  ['a suspended session', 4, sessions(5), { suspensions: [{ key: { session_id: 's1' }, until: null }] }],
  [
    'maintenance, but for a run that goes on',
    1,
    [turn('a'), turn('b', { starts: undefined })],
    {},
    { maintenance: '' },
  ],
  [
    'a rate that nobody has asked about',
    3,
    [turn('a', { user: 'bob', priority: 1 }, 1), ...sessions(5)],
    { rates: [{ limit: 2, per: '1h' }] },
  ],
])('runnable, with too few slots or no worker: %s', (_what, expected, turns, directory = {}, x = {}) => {
  for (const online of [true, false])
    expect([online, runnableIn(dispatcherOf(turns, directory, { ...x, online }))]).toEqual([online, expected]);
});

test('roots that wait for a permit are parked, and a partition that is not named or is dropped has no figures', () => {
  const dispatcher = dispatcherOf(sessions(5), { rates: [{ limit: 2, per: '1h' }] }, {});
  expect(runnableIn(dispatcher)).toBe(0);
  expect(censusOf(dispatcher, new Set([0])).classes).toMatchObject([
    { class: 'user', backlog: 5, channels: { live: 0, parked: 1 } },
    { class: 'work', backlog: 5, out: 0, channels: { live: 0, parked: 5 } },
  ]);
  expect(censusOf(dispatcher, new Set([1]))).toEqual({ classes: [], queues: [] });
  expect(dispatcher.unclaimed.get(0)).toEqual(new Map([[tenant, 5]]));
  dispatcher.drop(0);
  expect([dispatcher.unclaimed.get(0)?.size, censusOf(dispatcher, new Set([0])).classes]).toEqual([0, []]);
});

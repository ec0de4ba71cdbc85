import { describe, expect, test } from '@jest/globals';
import type { Execution, Fault, Final, History, Seen, Submission } from '../history.js';
import { check } from './check.js';
import { CANCELED, CHILD, cleanHistory, LEASE, TEAM } from './clean.js';
import { coverage, unexercised } from './coverage.js';
import { recoveryByKind } from './recovery.js';
import { View } from './view.js';

function partsOf(history: History) {
  const [team, child, canceled] = history.tasks as [Final, Final, Final];
  const [live, replay] = history.readings.map(({ events }) => events) as [Seen[], Seen[]];
  const executed = (id: string) => history.executions.find((one) => one.id === id) as Execution;
  return {
    ...{ history, team, child, canceled, live, replay, executed },
    order: history.submissions[0] as Submission,
    fault: history.faults[0] as Fault,
    again: (id: string, change: Partial<Execution>) =>
      history.executions.push({ ...executed(id), id: 'again', cost: 0, ...change }),
    /** Changes an event for all readers alike. */
    rewrite: (seq: number, change: Partial<Seen>) => [live, replay].map((events) => set(events[seq - 1], change)),
  };
}

type Mutation = (parts: ReturnType<typeof partsOf>) => unknown;

const set = <T extends object>(target: T | null | undefined, change: Partial<T>) => Object.assign(target as T, change);
const gap = (seq: number, detail: 'output' | 'events'): Seen => ({ seq, type: 'gap', at: 0, detail });

function viewAfter(mutate: Mutation): View {
  const history = cleanHistory();
  mutate(partsOf(history));
  return new View(history);
}

const rulesAfter = (mutate: Mutation) => [...new Set(check(viewAfter(mutate)).map(([rule]) => rule))];

// prettier-ignore
const VIOLATIONS: [rule: string, when: string, Mutation][] = [
  ['task lost', 'an acknowledged root is gone', ({ history }) => history.tasks.pop()],
  ['task lost', 'a child that ran is gone', ({ again }) => again('first', { task_id: 'vanished' })],
  ['extra task', 'a refused root exists', ({ history }) => set(history.submissions[2], { refused: true })],
  ['extra task', 'nobody submitted a root', ({ history }) => history.submissions.pop()],
  ['never ended', 'a root was never acknowledged', ({ history }) => set(history.submissions[1], { refused: undefined })],
  ['never ended', 'a task stays open', ({ child, rewrite }) => [set(child, { state: 'submitted' }), rewrite(15, { type: 'task.submitted' })]],
  ['never ended', 'a run stays live', ({ canceled }) => set(canceled.runs[0], { outcome: null })],
  ['not one result', 'two versions are accepted', ({ child }) => set(child.reviews[0], { decision: 'accept' })],
  ['not one result', 'an older version is accepted', ({ child }) => set(child.reviews[1], { version: 1 })],
  ['not one result', 'no version is accepted', ({ child }) => child.reviews.pop()],
  ['not one result', 'one run submitted twice', ({ team }) => set(team, { version: 2 })],
  ['wrong result', 'the value is another', ({ order }) => set(order, { expected: 43 })],
  ['wrong end', 'nobody canceled a canceled root', ({ history }) => history.moves.pop()],
  ['wrong end', 'a root halts for a limit that it did not reach', ({ rewrite }) => rewrite(4, { type: 'task.halted', detail: 'max_runs' })],
  ['word broken', 'a client was told of another state', ({ history }) => set(history.told[0], { state: 'canceled' })],
  ['word broken', 'a client was told of another result', ({ history }) => set(history.told[0]?.result, { run: 2 })],
  ['never told', 'a client waits for a root that has ended', ({ history }) => history.told.pop()],
  ['surprise', 'a process crashed', ({ history }) => history.surprises.push({ at: 0, what: 'It crashed' })],

  ['step ran again', 'a later run repeats a stored step', ({ again }) => again('first', { run: 2, at: 1605 })],
  ['step ran again', 'the run that stored a step repeats it', ({ again }) => again('first', { pid: 9, at: 60 })],
  ['step ran again', 'a run that was not lost began it too', ({ again }) => again('second', { pid: 9, at: 1605 })],
  ['step ran again', 'two values of a step are stored', ({ child }) => child.steps.push({ id: 'cut-short', ended: 80 })],
  ['step lost', 'a handler was given a value that is not stored', ({ history }) => history.receipts.push({ id: 'cut-short' })],
  ['key changed', 'a second try has another key', ({ executed }) => set(executed('second'), { key: 'other' })],
  ['replaced run', 'a step is stored after its run was lost', ({ child }) => set(child.steps[0], { ended: 1101 })],
  ['replaced run', 'a step is stored after its run was canceled', ({ canceled }) => canceled.steps.push({ id: 'unaware', ended: 3200 })],
  ['replaced run', 'the result is that of the lost run', ({ child }) => set(child.result, { run: 1 })],
  ['replaced run', 'the result rests on a step of the lost run', ({ child }) => set(child.result, { steps: ['cut-short'] })],
  ['replaced run', 'the lost run still emits', ({ rewrite }) => rewrite(10, { detail: 'run 1' })],

  ['events out of order', 'two are swapped', ({ live }) => live.splice(2, 2, ...live.slice(2, 4).reverse())],
  ['events out of order', 'one comes twice', ({ live }) => live.splice(3, 0, ...live.slice(2, 3))],
  ['events out of order', 'output is skipped with no gap', ({ replay }) => replay.splice(5, 1)],
  ['event missing', 'a stream falls silent', ({ live }) => live.pop()],
  ['event missing', 'a gap in the output hides a lifecycle event', ({ live }) => live.splice(4, 2, gap(6, 'output'))],
  ['event missing', 'events are said to be removed', ({ replay }) => replay.splice(5, 1, gap(6, 'events'))],
  ['event changed', 'a reader saw another event under that number', ({ live }) => set(live[7], { type: 'task.waiting' })],
  ['event changed', 'a reader saw an event that is gone', ({ live }) => live.push({ ...(live[0] as Seen), seq: 17 })],
  ['events disagree', 'a task ends without an event', ({ rewrite }) => rewrite(15, { type: 'task.submitted' })],
  ['events disagree', 'a task ends twice', ({ rewrite }) => rewrite(13, { type: 'task.failed' })],
  ['events disagree', 'a lost run has no end', ({ rewrite }) => rewrite(7, { type: 'task.queued' })],
  ['events disagree', 'a run has no start', ({ rewrite }) => rewrite(12, { type: 'task.queued' })],

  ['past max_tasks', 'there is one too many', ({ order }) => set(order.limits, { max_tasks: 1 })],
  ['past max_runs', 'there is one too many', ({ order }) => set(order.limits, { max_runs: 3 })],
  ['past max_cost', 'a step that was cut short is counted', ({ order }) => set(order.limits, { max_cost: 2 })],
  ['past max_rework', 'there is one too many', ({ order }) => set(order.limits, { max_rework: 0 })],
  ['past max_retries', 'there is one too many', ({ order }) => set(order.limits, { max_retries: 0 })],
  ['past max_delegation_depth', 'there is a level too many', ({ order }) => set(order.limits, { max_delegation_depth: 0 })],
  ['past max_parallel', 'two tasks run at once', ({ rewrite }) => rewrite(4, { type: 'task.running' })],
  ['past max_tasks', 'the limit is raised only later', ({ order, history }) => [set(order.limits, { max_tasks: 1 }), history.moves.push({ task_id: TEAM, move: 'resume', sent: 21, limits: { max_tasks: 2 } })]],
  ['cost not charged', 'more was spent than charged', ({ team }) => set(team, { cost: 2 })],
  ['past active_tasks', 'two roots are open', ({ history }) => set(history.submissions[2], { acknowledged: 1899 })],
  ['past the cost quota', 'two trees together spend too much', ({ executed, canceled }) => [set(executed('unaware'), { cost: 1 }), set(canceled, { cost: 1 })]],

  ['ran after cancel', 'a step begins a lease later', ({ executed }) => executed('unaware').at++],
  ['ran after cancel', 'a run begins after the confirmation', ({ canceled }) => set(canceled.runs[0], { started: 2106 })],

  ['slow to resume', 'a lost run starts late', ({ fault }) => set(fault, { began: 1599 - 2 * LEASE })],
  ['slow to resume', 'a probe ends late', ({ fault }) => set(fault, { probes: [['canceled'], []] })],
  ['slow to resume', 'a probe after the healing never ends', ({ fault }) => set(fault, { probes: [[], ['refused']] })],
];

// prettier-ignore
const ALLOWED: [string, Mutation][] = [
  ['nothing is changed', () => undefined],
  ['a step threw before', ({ again }) => again('second', { run: 1, throws: true })],
  ['a stopping worker handed its run on', ({ again, fault }) => [again('second', { pid: 9, at: 1605 }), set(fault, { stopped: 9 })]],
  ['a gap stands for lost output', ({ replay }) => replay.splice(5, 1, gap(6, 'output'))],
  ['a limit was raised in time', ({ order, history }) => [set(order.limits, { max_tasks: 1 }), history.moves.push({ task_id: TEAM, move: 'resume', sent: 15, limits: { max_tasks: 2 } })]],
  ['a cancel was never confirmed', ({ history, executed }) => [executed('unaware').at++, set(history.moves[0], { confirmed: undefined })]],
  ['a mesh without redundancy resumes soon after the healing', ({ fault }) => set(fault, { began: -9000, redundant: false })],
  ['work is slow in a pass that asserts no times', ({ fault, history }) => [set(fault, { began: -9000 }), set(history.setup[0], { timed: false })]],
];

describe('the checker of the chaos suite', () => {
  test.each(ALLOWED)('finds nothing if %s', (_, mutate) => {
    expect(check(viewAfter(mutate))).toEqual([]);
  });

  test.each(VIOLATIONS)('finds only "%s" if %s', (rule, _, mutate) => {
    expect(rulesAfter(mutate)).toEqual([rule]);
  });

  test('finds a root or a child that was made twice', () => {
    const view = viewAfter(({ history, child, canceled }) =>
      history.tasks.push({ ...child, task_id: `${TEAM}-2` }, { ...canceled, task_id: CANCELED.replace('b', 'c') }),
    );
    expect(check(view).filter(([rule]) => rule === 'extra task')).toEqual([
      ['extra task', 'canceled has a root too many'],
      ['extra task', `part of ${TEAM} was made 2 times`],
    ]);
  });

  test('names the task in its evidence', () => {
    expect(check(viewAfter(({ again }) => again('first', { run: 2, at: 1605 })))).toEqual([
      ['step ran again', `step-1 of ${CHILD} in round 0 was stored from run 1, and ran as again in run 2`],
    ]);
  });

  test('gives each kind of fault its median and its worst time', () => {
    const view = viewAfter(({ history, fault }) =>
      history.faults.push({ ...fault, began: 1805, probes: [['team'], []] }),
    );
    expect(recoveryByKind(view)).toEqual([{ kind: 'kill-worker', count: 2, median: 800, worst: 1500 }]);
  });

  test('counts what was exercised, and asks for what the faults should have caused', () => {
    const view = new View(cleanHistory());
    expect(coverage(view)).toMatchObject({
      'lost runs': 1,
      'steps begun again': 1,
      'cancels confirmed': 1,
      replays: 0,
    });
    expect(unexercised(view)).toContain('replays');
    expect(unexercised(view)).not.toContain('lost runs');
    expect(unexercised(viewAfter(({ child }) => child.runs.shift()))).toContain('lost runs');
  });
});

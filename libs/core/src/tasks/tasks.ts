import { isSettled, must, range, Refusal, rootOf, sessionField, standingOf, treeField } from '#contracts';
import type { Failure, Link, Reason, RunOutcome, StateChange, TaskRecord, TaskState, Terms } from '#contracts';
import type { Draft } from '../draft.js';
import { address } from '../people/addressing.js';
import { clock, isOnTheClock, watchTime } from '../stop-conditions/time.js';

export function addTask(d: Draft, taskId: string, spec: Terms, link?: Link): TaskRecord {
  d.tree.put(treeField.spec(taskId), spec);
  return d.add({
    task_id: taskId,
    link,
    team: link && d.read(link.parent_id).team,
    state: 'queued',
    since: d.world.now,
    created_at: d.world.now,
    updated_at: d.world.now,
    event: 0,
    runs: [],
    cause: 'initial',
    turns: 0,
    retries: 0,
    round: 0,
    version: 0,
    children: 0,
    journal: { length: 0, round_start: 0, retried: 0 },
  });
}

/** The one way to change a state, so that nothing that follows from a state can be forgotten. */
export function become(d: Draft, task: TaskRecord, state: TaskState, reason?: Reason): void {
  const first = task.event === 0;
  if (!first && task.state === state && task.reason?.message === reason?.message) return;
  const [was, timed] = [task.state, isOnTheClock(task)];
  task.state = state;
  task.reason = reason;
  task.since = d.world.now;
  if (first || isOnTheClock(task) !== timed) watchTime(d, task, true);
  if ((was === 'running') !== (state === 'running')) clock(d, task, state === 'running' ? 1 : -1);
  if (!task.link) {
    countOpen(d, Number(!isSettled(state)) - Number(!first && !isSettled(was)));
    if (isSettled(state)) task.halt = undefined;
    const item = state === 'completed' ? 'sign_off' : hasFailed(task) ? 'failure' : undefined;
    task.ended = item && address(d, task, item);
  }
  if (!task.halt) announceState(d, task);
}

export function announceState(d: Draft, task: TaskRecord): void {
  const first = task.event === 0;
  const { state, reason } = standingOf(task);
  const change: StateChange = { type: `task.${state}`, state };
  if (reason) change.reason = reason;
  if (task.link && first) Object.assign(change, { parent_id: task.link.parent_id, name: task.link.name });
  if (task.route && (first || state === 'running' || reason?.code === 'offered')) change.agent_id = task.route.agent_id;
  task.event = d.announce(task, change);
}

function countOpen(d: Draft, by: number): void {
  const session = must(d.session, sessionField.session);
  if (by !== 0) d.session.put(sessionField.session, { ...session, open: session.open + by });
}

export const termsOf = (d: Draft, { task_id }: Pick<TaskRecord, 'task_id'>): Terms =>
  must(d.tree, treeField.spec(task_id));

/** Open, and without a result of this round. */
export const isAtWork = ({ state }: Readonly<TaskRecord>): boolean => !isSettled(state) && state !== 'submitted';
export const hasFailed = ({ state }: Readonly<TaskRecord>): boolean => state === 'failed' || state === 'rejected';
export const hasEnded = (task: Readonly<TaskRecord>): boolean => hasFailed(task) || task.state === 'canceled';

export const hasSubmitted = (d: Draft, { task_id, round }: Readonly<TaskRecord>): boolean =>
  d.tree.get(treeField.output(task_id))?.round === round;

/** Whether it is what its parent, in the round that it is in, means by its name. */
export const isCurrent = (d: Draft, { task_id, link }: Readonly<TaskRecord>): boolean =>
  !link ||
  (link.round === d.read(link.parent_id).round &&
    d.tree.get(treeField.name(link.parent_id, link.name))?.task_id === task_id);

/** Every task of a tree, the root first. */
export function tasksOf(d: Draft, { task_id }: Readonly<TaskRecord>): Readonly<TaskRecord>[] {
  const children = range(1, d.tree.get(treeField.tally)?.children ?? 0).map((nth) => `${rootOf(task_id)}-${nth}`);
  return [rootOf(task_id), ...children].map((id) => d.read(id));
}

export function childrenOf(d: Draft, { task_id, children }: Readonly<TaskRecord>): Readonly<TaskRecord>[] {
  return range(1, children).map((nth) => d.read(must(d.tree, treeField.child(task_id, nth))));
}

/** The task, its parent, and so on up to the root. */
export function lineageOf(d: Draft, task: Readonly<TaskRecord>): Readonly<TaskRecord>[] {
  const lineage = [task];
  for (const { link } of lineage) if (link) lineage.push(d.read(link.parent_id));
  return lineage;
}

export function hasLiveRun({ runs }: Readonly<TaskRecord>): boolean {
  return runs.length > 0 && runs.at(-1)?.outcome === undefined;
}

/** Ends the live run, if there is one, and its turn. */
export function endRun(
  d: Draft,
  task: TaskRecord,
  outcome: RunOutcome,
  { message: error, violated }: Partial<Failure> = {},
): void {
  const run = task.runs.at(-1);
  if (run && !run.outcome) {
    task.runs = task.runs.with(-1, { ...run, outcome, error, violated, ended_at: d.world.now });
    if (outcome !== 'submitted') d.announce(task, { type: 'run.ended', outcome, error });
  }
  task.turn = undefined;
}

export function forbidden(task: Readonly<TaskRecord>, rule: string): Refusal {
  return new Refusal('forbidden_move', `Task ${task.task_id} is ${standingOf(task).state}. ${rule}`);
}

import { isSettled, must, range, Refusal, sessionField, treeField } from '#contracts';
import type { Failure, Link, Reason, RunOutcome, StateChange, TaskRecord, TaskState, Terms } from '#contracts';
import type { Draft } from './draft.js';

export function addTask(d: Draft, taskId: string, spec: Terms, link?: Link): TaskRecord {
  d.tree.put(treeField.spec(taskId), spec);
  return d.add({
    task_id: taskId,
    link,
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

export function become(d: Draft, task: TaskRecord, state: TaskState, reason?: Reason): void {
  const first = task.event === 0;
  if (!first && task.state === state && task.reason?.message === reason?.message) return;
  if (!task.link) countOpen(d, Number(!isSettled(state)) - Number(!first && !isSettled(task.state)));
  task.state = state;
  task.reason = reason;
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
  return new Refusal('forbidden_move', `Task ${task.task_id} is ${task.state}. ${rule}`);
}

import { isSettled, must, outputView, Refusal, resolutionKey, rootOf, treeField } from '#contracts';
import type { CallOf, Resolution, TaskRecord } from '#contracts';
import { finish } from './closing.js';
import { assertAcyclic, awaitDependencies, basisStands, noteDependencies, releaseDependents } from './dependencies.js';
import type { Draft } from './draft.js';
import { revive } from './endings.js';
import { isAnswered, record } from './journal.js';
import { routeFor } from './routing.js';
import { addTask } from './tasks.js';
import { queueTurn } from './turns.js';

export type Child = Readonly<TaskRecord> & Required<Pick<TaskRecord, 'link'>>;

/** The latest child of that name, from whichever round. */
function lastNamed(d: Draft, parentId: string, name: string): Child | undefined {
  const taskId = d.tree.get(treeField.name(parentId, name))?.task_id;
  return taskId === undefined ? undefined : (d.read(taskId) as Child);
}

export function childNamed(d: Draft, parent: Readonly<TaskRecord>, name: string): Child | undefined {
  const child = lastNamed(d, parent.task_id, name);
  return child?.link.round === parent.round ? child : undefined;
}

/** Is called only while the journal has no answer to this call. */
export function delegate(d: Draft, parent: TaskRecord, call: CallOf<'delegate'>): void {
  const known = lastNamed(d, parent.task_id, call.name);
  const same = known?.link.digest === call.digest;
  if (known?.link.round === parent.round) {
    // A replay asks again for a child that is at work, and a retry for one that failed.
    if (!isSettled(known.state)) return;
    if (same) revive(d, d.edit(known.task_id));
    else createChild(d, parent, call);
  } else if (same && known.state === 'accepted' && basisStands(d, parent, known)) {
    const child = d.edit(known.task_id);
    child.link = { ...known.link, round: parent.round, nth: 0 };
    returnToParent(d, child);
  } else {
    createChild(d, parent, call);
  }
}

function createChild(d: Draft, parent: TaskRecord, { name, task: spec, digest }: CallOf<'delegate'>): void {
  assertAcyclic(d, parent, name, spec.depends_on ?? []);
  const taskId = `${rootOf(parent.task_id)}-${d.count('children', 1)}`;
  const child = addTask(d, taskId, spec, { parent_id: parent.task_id, name, round: parent.round, nth: 0, digest });
  parent.children += 1;
  d.tree.put(treeField.child(parent.task_id, parent.children), taskId);
  const named = treeField.name(parent.task_id, name);
  d.tree.put(named, { ...d.tree.get(named), task_id: taskId });
  noteDependencies(d, parent, taskId, spec.depends_on ?? []);
  start(d, child);
}

/** Queues a task as soon as someone can take it and all that it depends on is accepted. */
export function start(d: Draft, task: TaskRecord): void {
  const route = task.route ?? routeFor(d, task);
  if (route instanceof Refusal) {
    finish(d, task, 'rejected', { code: route.code, message: route.message });
    return;
  }
  task.route = route;
  if (!awaitDependencies(d, task)) queueTurn(d, task);
}

/** Answers the parent's `delegate` or `rework`, and lets the siblings that depend on the child see what came of it. */
export function returnToParent(d: Draft, child: Readonly<TaskRecord>): void {
  if (!child.link) return;
  const { parent_id, name, nth } = child.link;
  const key = resolutionKey(name, nth);
  if (!isAnswered(d, d.read(parent_id), key)) {
    const value = resolutionOf(d, child);
    const redo = value.state === 'failed' || value.state === 'rejected';
    record(d, d.edit(parent_id), redo ? { key, value, redo } : { key, value });
  }
  if (isSettled(child.state)) releaseDependents(d, parent_id, name);
}

function resolutionOf(d: Draft, { task_id, state, reason }: Readonly<TaskRecord>): Resolution {
  if (reason && (state === 'failed' || state === 'rejected' || state === 'canceled')) {
    return { task_id, state, output: null, reason };
  }
  // A reused child comes back as submitted too, so that its parent's code need not tell the two apart.
  return {
    task_id,
    state: 'submitted',
    output: outputView(task_id, must(d.tree, treeField.output(task_id))),
    reason: null,
  };
}

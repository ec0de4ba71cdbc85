import { isSettled, must, outputView, resolutionKey, rootOf, spilledAt, spilledUnder, treeField } from '#contracts';
import type { CallOf, Entry, Link, Resolution, TaskRecord, Terms } from '#contracts';
import { factsStand } from './context/facts.js';
import { assertAcyclic, awaitDependencies, basisStands, noteDependencies, releaseDependents } from './dependencies.js';
import type { Draft } from './draft.js';
import { revive } from './endings.js';
import { isAnswered, record } from './journal.js';
import { findTaker, takeMatch } from './negotiation/offers.js';
import { isAgreed } from './negotiation/routing.js';
import { gather, resumeParts } from './negotiation/splitting.js';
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
  } else if (same && known.state === 'accepted' && basisStands(d, parent, known) && factsStand(d, known)) {
    const child = d.edit(known.task_id);
    child.link = { ...known.link, round: parent.round, nth: 0 };
    returnToParent(d, child);
  } else {
    createChild(d, parent, call);
  }
}

function createChild(d: Draft, parent: TaskRecord, { name, task: terms, digest, supplies }: CallOf<'delegate'>): void {
  assertAcyclic(d, parent, name, terms.depends_on ?? []);
  const { task_id: parent_id, round } = parent;
  const child = addChild(d, parent, terms, { parent_id, name, round, nth: 0, digest, supplies });
  const named = treeField.name(parent_id, name);
  d.tree.put(named, { ...d.tree.get(named), task_id: child.task_id });
  noteDependencies(d, parent, child.task_id, terms.depends_on ?? []);
  start(d, child);
}

export function addChild(d: Draft, parent: TaskRecord, terms: Terms, link: Link): TaskRecord {
  const taskId = `${rootOf(parent.task_id)}-${d.count('children', 1)}`;
  parent.children += 1;
  d.tree.put(treeField.child(parent.task_id, parent.children), taskId);
  return addTask(d, taskId, terms, link);
}

/** Queues a task as soon as someone can take it and all that it depends on is accepted. */
export function start(d: Draft, task: TaskRecord): void {
  if (task.split) {
    resumeParts(d, task);
    return;
  }
  if (!isAgreed(task)) {
    if (!takeMatch(d, task, findTaker(d, task))) return;
    const facts = d.tree.get(treeField.facts)?.length;
    if (task.link && facts) task.link = { ...task.link, facts };
  }
  if (!awaitDependencies(d, task)) queueTurn(d, task);
}

/** Answers the parent's `delegate` or `rework`, and lets the siblings that depend on the child see what came of it. */
export function returnToParent(d: Draft, child: Readonly<TaskRecord>): void {
  if (!child.link) return;
  const { parent_id, name, nth, splitters } = child.link;
  if (splitters) {
    d.later(() => gather(d, parent_id));
    return;
  }
  const key = resolutionKey(name, nth);
  if (!isAnswered(d, d.read(parent_id), key)) record(d, d.edit(parent_id), { key, ...resolutionOf(d, child) });
  if (isSettled(child.state)) releaseDependents(d, parent_id, name);
}

function resolutionOf(d: Draft, { task_id, state, reason }: Readonly<TaskRecord>): Omit<Entry, 'position' | 'key'> {
  if (reason && (state === 'failed' || state === 'rejected' || state === 'canceled')) {
    const value: Resolution = { task_id, state, output: null, reason };
    return state === 'canceled' ? { value } : { value, redo: true };
  }
  // A reused child comes back as submitted too, so that its parent's code need not tell the two apart.
  const { spilled, ...output } = outputView(task_id, must(d.tree, treeField.output(task_id)));
  const value: Resolution = { task_id, state: 'submitted', output, reason: null };
  return { value, ...spilledAt(spilledUnder('value/output', { spilled })) };
}

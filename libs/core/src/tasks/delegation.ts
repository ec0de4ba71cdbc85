import { isSettled, must, outputView, Refusal, refusalOr, resolutionKey, rootOf } from '#contracts';
import { spilledAt, spilledUnder, treeField } from '#contracts';
import type { CallOf, Entry, Link, Resolution, TaskRecord, Terms } from '#contracts';
import { noteAgentAct } from '../acts.js';
import { cancelBelow, finish } from './closing.js';
import { factsStand } from '../context/facts.js';
import { assertAcyclic, awaitDependencies, basisStands, noteDependencies } from './dependencies.js';
import { releaseDependents, waitsForDependencies } from './dependencies.js';
import type { Draft } from '../draft.js';
import { revive } from '../turns/endings.js';
import { isAnswered, record } from '../turns/journal.js';
import { tellNeed } from '../negotiation/needs.js';
import { findTaker, takeMatch } from '../negotiation/offers.js';
import { isAgreed } from '../negotiation/routing.js';
import { gather, resumeParts } from '../negotiation/splitting.js';
import { hearReviewer } from '../review/panel.js';
import { review } from '../review/reviewers.js';
import { charge, narrow } from '../stop-conditions/accounts.js';
import { grants } from '../stop-conditions/limits.js';
import { addTask, hasEnded, isCurrent, termsOf } from './tasks.js';
import { conclude, fillInput, lead } from '../teams/plans.js';
import { assertReviewers, enrol, leads } from '../teams/topology.js';
import { queueTurn } from '../turns/turns.js';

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
  const made =
    same && parent.journal.started_over ? [...(known.link.made ?? []), ...(known.link.reworks ?? [])] : undefined;
  if (known?.link.round === parent.round) {
    // A replay asks again for a child that is at work, and a retry for one that failed.
    if (!isSettled(known.state)) return;
    if (same) revive(d, d.edit(known.task_id));
    else createChild(d, parent, call);
  } else if (same && !hasEnded(known) && basisStands(d, parent, known) && factsStand(d, known)) {
    reuse(d, parent, known, made);
  } else {
    // A new child has had no rework. But one that made its parent start over would do so again, without end.
    createChild(
      d,
      parent,
      call,
      made?.filter((reason) => reason === null),
    );
    // Only a parent that has started over can have left one open.
    if (known)
      cancelBelow(d, [known], { code: 'replaced', message: 'Its parent has asked for another task in its place' });
  }
}

/** Whatever its code has heard by now may be in the child's input. */
function noteDelegation(parent: TaskRecord): void {
  parent.journal = { ...parent.journal, delegated: parent.journal.length };
}

/** Takes a child of an earlier round into this one, as it stands. */
function reuse(d: Draft, parent: TaskRecord, known: Child, made?: Link['made']): void {
  noteDelegation(parent);
  const child = d.edit(known.task_id);
  child.link = { ...known.link, round: parent.round, nth: 0, reworks: undefined, made };
  if (child.state === 'accepted') returnToParent(d, child);
  else if (child.state === 'submitted') review(d, child);
  else if (waitsForDependencies(child)) start(d, child);
  else tellNeed(d, child.task_id);
}

/** Returns false if a limit is in the way. */
export function createChild(
  d: Draft,
  parent: TaskRecord,
  call: Omit<CallOf<'delegate'>, 'kind'>,
  made?: Link['made'],
): boolean {
  const { name, task: terms, digest, supplies } = call;
  // A plan was checked whole.
  if (!parent.planned) {
    assertAcyclic(d, parent, name, terms.depends_on ?? []);
    assertReviewers(d, parent, terms);
  }
  if (!grants(d, parent, { max_delegation_depth: 1, max_tasks: 1 })) return false;
  noteDelegation(parent);
  const { task_id: parent_id, round } = parent;
  const child = addChild(d, parent, terms, { parent_id, name, round, nth: 0, digest, supplies, made });
  noteAgentAct(d, parent, { action: 'task.delegate', target: child.task_id });
  noteDependencies(d, parent, child.task_id, terms.depends_on ?? []);
  start(d, child);
  return true;
}

/** The caller has made sure of room under `max_tasks`. */
export function addChild(d: Draft, parent: TaskRecord, terms: Terms, link: Link): TaskRecord {
  const task_id = `${rootOf(parent.task_id)}-${d.count('children', 1)}`;
  parent.children += 1;
  d.tree.put(treeField.child(parent.task_id, parent.children), task_id);
  const named = treeField.name(parent.task_id, link.name);
  d.tree.put(named, { ...d.tree.get(named), task_id });
  charge(d, parent, 'tasks', 1);
  const child = addTask(d, task_id, terms, link);
  if (terms.stop_conditions) narrow(d, child, terms.stop_conditions);
  return child;
}

/** Queues a task as soon as someone can take it and all that it depends on is accepted. */
export function start(d: Draft, task: TaskRecord): void {
  const { team, input_from } = termsOf(d, task);
  if (team !== undefined && !leads(task) && !survives(d, task, 'rejected', () => enrol(d, task as Child, team))) return;
  if (task.split) {
    resumeParts(d, task);
    return;
  }
  // An offer is made early, so that a mistake shows at once. But it needs the input.
  const late = task.planned ?? input_from !== undefined;
  if (late && awaitDependencies(d, task)) return;
  if (input_from !== undefined && !survives(d, task, 'failed', () => fillInput(d, task as Child, input_from))) return;
  if (task.planned) {
    lead(d, task);
    return;
  }
  if (!isAgreed(task)) {
    if (!takeMatch(d, task, findTaker(d, task))) return;
    const facts = d.tree.get(treeField.facts)?.length;
    if (task.link && facts) task.link = { ...task.link, facts };
  }
  if (late || !awaitDependencies(d, task)) queueTurn(d, task);
}

/** Ends the task if what it needs done is refused. */
function survives(d: Draft, task: TaskRecord, state: 'failed' | 'rejected', prepare: () => void): boolean {
  const refusal = refusalOr(prepare);
  if (refusal instanceof Refusal) finish(d, task, state, { code: refusal.code, message: refusal.message });
  return !(refusal instanceof Refusal);
}

/** Tells whatever waits for a child that it has come back, and lets the siblings that depend on it see how. */
export function returnToParent(d: Draft, child: Readonly<TaskRecord>): void {
  if (!child.link || !isCurrent(d, child)) return;
  const { parent_id, name, nth, splitters, reviews } = child.link;
  const key = resolutionKey(name, nth);
  const parent = d.read(parent_id);
  if (splitters) d.later(() => gather(d, parent_id));
  else if (reviews) d.later(() => hearReviewer(d, child.task_id));
  else if (parent.planned) d.later(() => conclude(d, parent_id));
  else if (!isAnswered(d, parent, key)) record(d, d.edit(parent_id), { key, ...resolutionOf(d, child) });
  if (isSettled(child.state)) releaseDependents(d, parent_id, name);
}

function resolutionOf(d: Draft, child: Readonly<TaskRecord>): Omit<Entry, 'position' | 'key'> {
  const { task_id, state, reason, unmet } = child;
  if (reason && (state === 'failed' || state === 'rejected' || state === 'canceled')) {
    const value: Resolution = { task_id, state, output: null, reason };
    return state === 'canceled' ? { value } : { value, redo: true };
  }
  // The state is the one that the parent's code expects, even of a child that is reused or that its team reviewed.
  const terms = termsOf(d, child);
  const { spilled, ...output } = outputView(task_id, must(d.tree, treeField.output(task_id)));
  const value: Resolution = {
    task_id,
    state: (terms.review ?? terms.reviewer) ? 'accepted' : 'submitted',
    output,
    reason: null,
    unmet,
  };
  return { value, ...spilledAt(spilledUnder('value/output', { spilled })) };
}

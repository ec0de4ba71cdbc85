import { isSettled, must, Refusal, treeField } from '#contracts';
import type { CallOf, OutputRecord, TaskRecord } from '#contracts';
import { close } from './closing.js';
import { childNamed, returnToParent, type Child } from './delegation.js';
import { dependentsOf, releaseDependents } from './dependencies.js';
import type { Draft } from './draft.js';
import { revive } from './endings.js';
import { routeOf } from './negotiation/routing.js';
import { FOR_PARTS, partsOf } from './negotiation/splitting.js';
import { become, endRun, forbidden } from './tasks.js';
import { queueTurn } from './turns.js';

export type Submission = Omit<OutputRecord, 'version' | 'round' | 'agent_id' | 'at'>;

/**
 * Stores a new version of the result. No child is left open or unreviewed under it, so a root completes at once.
 * The parts of a split task are the exception: they are reviewed with the whole.
 */
export function submit(d: Draft, task: TaskRecord, result: Submission): void {
  const { task_id, round } = task;
  const message = `Task ${task_id} above it submitted without having accepted it`;
  if (!task.split) close(d, task, { code: 'unreviewed', message });
  const superseded = d.tree.get(treeField.output(task_id));
  if (superseded) d.tree.put(treeField.superseded(task_id, superseded.version), superseded);
  task.version += 1;
  const { agent_id } = routeOf(task);
  d.tree.put(treeField.output(task_id), { ...result, version: task.version, round, agent_id, at: d.world.now });
  become(d, task, 'submitted');
  endRun(d, task, 'submitted');

  if (task.link) {
    returnToParent(d, task);
    return;
  }
  acceptParts(d, task);
  become(d, task, 'completed');
  if (must(d.tree, treeField.spec(task_id)).sign_off === 'auto') become(d, task, 'archived');
}

function acceptParts(d: Draft, task: Readonly<TaskRecord>): void {
  for (const part of partsOf(d, task).filter(({ state }) => state === 'submitted')) {
    acceptParts(d, part);
    become(d, d.edit(part.task_id), 'accepted');
  }
}

function startRound(d: Draft, task: TaskRecord, feedback: string): void {
  const { length, retried } = task.journal;
  task.journal = { length, retried, round_start: length };
  task.round += 1;
  task.retries = 0;
  task.feedback = feedback;
  task.cause = 'rework';
  task.proposals = undefined;
  if (task.split) become(d, task, 'waiting', FOR_PARTS);
  else queueTurn(d, task);
  for (const { task_id, link } of partsOf(d, task)) {
    const part = d.edit(task_id);
    part.link = link && { ...link, round: task.round };
    startRound(d, part, feedback);
  }
}

function completedRoot(d: Draft, taskId: string, move: string): TaskRecord {
  const task = d.read(taskId);
  if (task.link) throw forbidden(task, `It is reviewed by task ${task.link.parent_id}, which delegated it.`);
  if (task.state !== 'completed') throw forbidden(task, `Only a completed task can be ${move}.`);
  return d.edit(taskId);
}

export function signOff(d: Draft, taskId: string): void {
  become(d, completedRoot(d, taskId, 'accepted'), 'archived');
}

export function reworkRoot(d: Draft, taskId: string, reason: string): void {
  startRound(d, completedRoot(d, taskId, 'reworked'), reason);
}

/** A run reviews by name, so it can reach its own children and no other task. */
export function underReview(d: Draft, parent: TaskRecord, name: string): Child {
  const child = childNamed(d, parent, name);
  if (!child) throw new Refusal('not_found', `Task ${parent.task_id} has no child "${name}"`);
  return child;
}

const SUPERSEDED = 'This result was already sent back for rework.';

export function acceptChild(d: Draft, parent: TaskRecord, { name, nth }: CallOf<'accept'>): void {
  const child = underReview(d, parent, name);
  if (child.link.nth !== nth) throw forbidden(child, SUPERSEDED);
  if (child.state === 'accepted') return;
  if (child.state !== 'submitted') throw forbidden(child, 'Only a submitted task can be accepted.');
  acceptParts(d, child);
  become(d, d.edit(child.task_id), 'accepted');
  releaseDependents(d, parent.task_id, name);
}

/** Is called only while the journal has no answer to this call. */
export function reworkChild(d: Draft, parent: TaskRecord, { name, nth, reason }: CallOf<'rework'>): void {
  const child = underReview(d, parent, name);
  if (child.link.nth === nth) {
    if (isSettled(child.state)) revive(d, d.edit(child.task_id));
    return;
  }
  if (child.link.nth !== nth - 1) throw forbidden(child, SUPERSEDED);
  if (child.state !== 'submitted' && child.state !== 'accepted') {
    throw forbidden(child, 'Only a submitted task can be reworked.');
  }
  const rests = dependentsOf(d, parent, name).find(({ link }) => link.basis);
  if (rests) throw forbidden(child, `"${rests.link.name}" has already started from its result.`);

  const task = d.edit(child.task_id);
  task.link = { ...child.link, nth };
  startRound(d, task, reason);
}

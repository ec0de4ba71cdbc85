import { jsonBytes, MAX_SPILLED_BYTES, must, Refusal, resolutionKey, treeField } from '#contracts';
import type { TaskRecord } from '#contracts';
import { finish, PARENT_ENDED } from './closing.js';
import { handoffFor } from '../context/assignment.js';
import { childNamed, start, type Child } from './delegation.js';
import type { Draft } from '../draft.js';
import { isAnswered } from '../turns/journal.js';
import { become, hasEnded } from './tasks.js';

const DEPENDS_ON = 'depends_on';

export const waitsForDependencies = ({ reason }: Readonly<TaskRecord>): boolean => reason?.code === DEPENDS_ON;

const namesNeededBy = (d: Draft, taskId: string): string[] => must(d.tree, treeField.spec(taskId)).depends_on ?? [];

/** The children of this round that name it in `depends_on`. */
export function dependentsOf(d: Draft, parent: Readonly<TaskRecord>, name: string): Child[] {
  const ids = d.tree.get(treeField.name(parent.task_id, name))?.dependents ?? [];
  return ids.map((id) => d.read(id) as Child).filter((child) => child.link.round === parent.round);
}

/** A child may depend on one that is delegated later, so the new one may close a circle. */
export function assertAcyclic(d: Draft, parent: Readonly<TaskRecord>, name: string, needs: string[]): void {
  const downstream = new Set([name]);
  for (const next of downstream) for (const { link } of dependentsOf(d, parent, next)) downstream.add(link.name);
  const through = needs.find((need) => downstream.has(need));
  if (through !== undefined)
    throw new Refusal('invalid_request', `"${name}" would wait for itself, through "${through}"`);
}

export function noteDependencies(d: Draft, parent: Readonly<TaskRecord>, taskId: string, needs: string[]): void {
  for (const need of new Set(needs)) {
    const field = treeField.name(parent.task_id, need);
    const named = d.tree.get(field);
    d.tree.put(field, { ...named, dependents: [...(named?.dependents ?? []), taskId] });
  }
}

/** Whether a child from an earlier round still rests on the accepted results of this one. */
export function basisStands(d: Draft, parent: Readonly<TaskRecord>, child: Child): boolean {
  return (child.link.basis ?? []).every(({ task_id, version }) => {
    const current = childNamed(d, parent, (d.read(task_id) as Child).link.name);
    return current?.task_id === task_id && current.state === 'accepted' && current.version === version;
  });
}

/** Returns false if the task may start. Otherwise it now waits, or has failed. */
export function awaitDependencies(d: Draft, task: TaskRecord): boolean {
  const names = namesNeededBy(d, task.task_id);
  if (!task.link || names.length === 0) return false;
  const parent = d.read(task.link.parent_id);
  const needed = [...new Set(names)].map((name) => ({ name, child: childNamed(d, parent, name) }));
  const missing = needed.filter(({ child }) => child?.state !== 'accepted');

  // One that ended with its parent, or whose failure a retry has voided, will be done again.
  const lost = missing.find(
    ({ name, child }) =>
      child &&
      hasEnded(child) &&
      child.reason?.code !== PARENT_ENDED &&
      isAnswered(d, parent, resolutionKey(name, child.link.nth)),
  );
  if (lost?.child) {
    const message = `It depends on "${lost.name}", which ended as ${lost.child.state}`;
    finish(d, task, 'failed', { code: 'dependency_failed', message });
    return true;
  }
  if (missing[0]) {
    become(d, task, 'waiting', { code: DEPENDS_ON, message: `Waiting for "${missing[0].name}" to be accepted` });
    return true;
  }

  const basis = needed.flatMap(({ child }) => (child ? [{ task_id: child.task_id, version: child.version }] : []));
  task.link = { ...task.link, basis };
  const bytes = jsonBytes(handoffFor(d, task));
  if (bytes <= MAX_SPILLED_BYTES) return false;
  const message = `With the results that it depends on, its handoff is ${bytes} bytes, and the limit is ${MAX_SPILLED_BYTES}`;
  finish(d, task, 'failed', { code: 'too_large', message });
  return true;
}

export function releaseDependents(d: Draft, parentId: string, name: string): void {
  for (const { task_id } of dependentsOf(d, d.read(parentId), name)) {
    d.later(() => {
      if (waitsForDependencies(d.read(task_id))) start(d, d.edit(task_id));
    });
  }
}

import { isSettled, range, resolutionKey, must, treeField } from '#contracts';
import type { Entry, TaskRecord } from '#contracts';
import { close } from '../closing.js';
import { start, type Child } from '../delegation.js';
import { dependentsOf } from '../dependencies.js';
import type { Draft } from '../draft.js';
import { isAnswered, record } from '../journal.js';
import { isAtWork, isCurrent } from '../tasks.js';
import { noteReview } from '../trail.js';
import { queueTurn } from '../turns.js';
import { newRound, reopen } from './rework.js';

/** The task has been taken back to work. Whatever rested on its result is redone, beside it and above it. */
export function withdraw(d: Draft, task: Readonly<TaskRecord>): void {
  if (!task.link || !isCurrent(d, task)) return;
  const parent = d.read(task.link.parent_id);
  const fallen = new Map([[task.task_id, task as Child]]);
  for (const { link } of fallen.values()) {
    for (const next of dependentsOf(d, parent, link.name)) if (next.link.basis) fallen.set(next.task_id, next);
  }
  const [, ...dependents] = fallen.values();
  const redone = dependents.filter(({ state }) => state === 'accepted' || !isSettled(state));
  const told = [task as Child, ...redone].some(({ link }) => isAnswered(d, parent, resolutionKey(link.name, link.nth)));
  const why = `It rested on version ${task.version} of "${task.link.name}", which is being redone`;

  for (const { task_id } of dependents) forgetBasis(d, d.edit(task_id), why);
  for (const { task_id } of redone) start(d, d.edit(task_id));
  if (told || !isAtWork(parent)) startOver(d, d.edit(parent.task_id), why);
}

function markStale(d: Draft, task: TaskRecord, reason: string): void {
  if (d.tree.get(treeField.output(task.task_id))?.round !== task.round) return;
  task.stale = true;
  noteReview(d, task, { decision: 'stale', by: 'runtime', reason });
}

/** Nothing that it did stands. One that has failed stays so, but a retry will start it from the top. */
function forgetBasis(d: Draft, task: TaskRecord, why: string): void {
  markStale(d, task, why);
  newRound(d, task, why);
  close(d, task, { code: 'stale', message: `Task ${task.task_id} above it is stale` });
  task.link &&= { ...task.link, basis: undefined, made: undefined };
  // Its parts were cut from what it was given then.
  task.split = undefined;
}

/** A run must not go on with a result that no longer stands, and a result must not rest on one. */
function startOver(d: Draft, task: TaskRecord, why: string): void {
  const hadSubmitted = !isAtWork(task);
  markStale(d, task, why);
  if (task.split ?? task.planned) {
    reopen(d, task);
  } else {
    const kept = untouchedEntries(d, task);
    newRound(d, task, why);
    task.journal = { ...task.journal, started_over: true };
    queueTurn(d, task);
    for (const { position, ...entry } of kept) record(d, task, entry);
  }
  if (hadSubmitted) withdraw(d, task);
}

/** What cannot have rested on a child: all that came before the first one's result, and messages from others. */
function untouchedEntries(d: Draft, { task_id, journal }: Readonly<TaskRecord>): Entry[] {
  const entries = range(journal.round_start + 1, journal.length).map((at) =>
    must(d.tree, treeField.entry(task_id, at)),
  );
  const first = entries.find(({ key }) => key.startsWith('delegate:'))?.position ?? Infinity;
  return entries.filter(
    // A proposal belongs to its round, and is made again.
    ({ key, position, redo }) =>
      !redo && !key.startsWith('propose:') && (position < first || key.startsWith('receive:')),
  );
}

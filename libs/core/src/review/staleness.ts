import { isSettled, range, resolutionKey, must, treeField } from '#contracts';
import type { Entry, Message, TaskRecord } from '#contracts';
import { close } from '../tasks/closing.js';
import { start, type Child } from '../tasks/delegation.js';
import { dependentsOf } from '../tasks/dependencies.js';
import type { Draft } from '../draft.js';
import { isAnswered, record } from '../turns/journal.js';
import { hasSubmitted, isAtWork, isCurrent } from '../tasks/tasks.js';
import { noteReview } from '../tasks/trail.js';
import { queueTurn } from '../turns/turns.js';
import { newRound, reopen } from './rework.js';

/** The task has been taken back to work. Whatever rested on its result is redone, beside it and above it. */
export function withdraw(d: Draft, task: Readonly<TaskRecord>): void {
  if (!task.link || task.link.reviews || !isCurrent(d, task)) return;
  const parent = d.read(task.link.parent_id);
  const fallen = new Map([[task.task_id, task as Child]]);
  for (const { link } of fallen.values()) {
    for (const next of dependentsOf(d, parent, link.name)) if (next.link.basis) fallen.set(next.task_id, next);
  }
  const [, ...dependents] = fallen.values();
  const redone = dependents.filter(({ state }) => state === 'accepted' || !isSettled(state));
  const told = [task as Child, ...redone].some(({ link }) => isAnswered(d, parent, resolutionKey(link.name, link.nth)));

  for (const { task_id } of dependents) forgetBasis(d, d.edit(task_id), whyStale(task));
  for (const { task_id } of redone) start(d, d.edit(task_id));
  if (told || !isAtWork(parent)) startOver(d, d.edit(parent.task_id), [task, ...redone]);
}

const whyStale = ({ version, link }: Readonly<TaskRecord>): string =>
  `It rested on version ${version} of "${link?.name ?? ''}", which is being redone`;

/** Its next version is not the one that its parent has asked for, so the parent may send it back afresh. */
export function forgetReworks(task: TaskRecord): void {
  task.link &&= { ...task.link, reworks: undefined, made: undefined };
}

function markStale(d: Draft, task: TaskRecord, reason: string): void {
  forgetReworks(task);
  if (!hasSubmitted(d, task)) return;
  task.stale = true;
  noteReview(d, task, { decision: 'stale', by: 'runtime', reason });
}

/** Nothing that it did stands. One that has failed stays so, but a retry will start it from the top. */
function forgetBasis(d: Draft, task: TaskRecord, why: string): void {
  markStale(d, task, why);
  newRound(d, task, why);
  close(d, task, { code: 'stale', message: `Task ${task.task_id} above it is stale` });
  task.link &&= { ...task.link, basis: undefined };
  // Its parts were cut from what it was given then.
  task.split = undefined;
}

/** A run must not go on with a result that no longer stands, and a result must not rest on one. */
export function startOver(d: Draft, task: TaskRecord, fallen: [Readonly<TaskRecord>, ...Readonly<TaskRecord>[]]): void {
  const [why, wasBack] = [whyStale(fallen[0]), !isAtWork(task)];
  if (wasBack) markStale(d, task, why);
  if (task.split ?? task.planned) {
    reopen(d, task);
  } else {
    const kept = untouchedEntries(d, task, fallen);
    newRound(d, task, why);
    task.journal = { ...task.journal, started_over: true };
    queueTurn(d, task);
    for (const { position, ...entry } of kept) record(d, task, entry);
  }
  if (wasBack) withdraw(d, task);
}

/** What cannot have rested on a child: all that came before the first one's result, and messages from those that stand. */
function untouchedEntries(
  d: Draft,
  { task_id, journal }: Readonly<TaskRecord>,
  fallen: Readonly<TaskRecord>[],
): Entry[] {
  const entries = range(journal.round_start + 1, journal.length).map((at) =>
    must(d.tree, treeField.entry(task_id, at)),
  );
  const first = entries.find(({ key }) => key.startsWith('delegate:'))?.position ?? Infinity;
  const stands = ({ key, position, value }: Entry): boolean =>
    key.startsWith('receive:')
      ? !fallen.some((one) => one.task_id === (value as Message | null)?.task_id)
      : // A proposal or a grant belongs to its round, and is made again.
        position < first && !/^(propose|authorize):/.test(key);
  return entries.filter((entry) => !entry.redo && stands(entry));
}

import { isSettled } from '#contracts';
import type { Identity, Reason, TaskRecord } from '#contracts';
import { returnToParent } from './delegation.js';
import type { Draft } from '../draft.js';
import { noteProgress } from '../stop-conditions/accounts.js';
import { become, childrenOf, endRun, forbidden } from './tasks.js';
import { noteMove, userName } from './trail.js';

export const PARENT_ENDED = 'parent_ended';

export function cancel(d: Draft, taskId: string, by: Identity): void {
  const task = d.read(taskId);
  if (task.state === 'canceled') return;
  if (isSettled(task.state)) throw forbidden(task, 'Only an open task can be canceled.');
  noteMove(d, taskId, 'cancel', userName(by));
  finish(d, d.edit(taskId), 'canceled', { code: 'canceled', message: `Canceled by ${by.user}` });
}

/** Ends a task without a result. Its own event comes after those of its descendants, as it may end a stream. */
export function finish(d: Draft, task: TaskRecord, state: 'failed' | 'canceled' | 'rejected', reason: Reason): void {
  endRun(d, task, 'canceled');
  close(d, task, { code: PARENT_ENDED, message: `Task ${task.task_id} above it ended as ${state}` });
  become(d, task, state, reason);
  noteProgress(d, task.task_id);
  returnToParent(d, task);
}

export function dropWaits(task: TaskRecord): void {
  task.questions = task.sleeps = task.receives = task.review = undefined;
  task.retry_at = task.fetch_at = task.blocked = undefined;
}

/** Drops all that the task waits for, and cancels its open descendants for the reason given. */
export function close(d: Draft, task: TaskRecord, reason: Reason): void {
  dropWaits(task);
  cancelBelow(d, childrenOf(d, task), reason);
}

/** Cancels those of the children that are open, with all below them, and tells nobody above. */
export function cancelBelow(d: Draft, children: Readonly<TaskRecord>[], reason: Reason): void {
  const isOpen = ({ state }: Readonly<TaskRecord>): boolean => !isSettled(state);
  const closing = children.filter(isOpen);
  for (const task of closing) for (const child of childrenOf(d, task).filter(isOpen)) closing.push(child);
  // From the leaves up, as a task's own event ends its stream.
  for (const task of closing.reverse().map(({ task_id }) => d.edit(task_id))) {
    dropWaits(task);
    endRun(d, task, 'canceled');
    become(d, task, 'canceled', reason);
  }
}

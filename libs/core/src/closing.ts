import { isSettled } from '#contracts';
import type { Reason, TaskRecord } from '#contracts';
import { returnToParent } from './delegation.js';
import type { Draft } from './draft.js';
import { become, childrenOf, endRun, forbidden } from './tasks.js';

export const PARENT_ENDED = 'parent_ended';

export function cancel(d: Draft, taskId: string, user: string): void {
  const task = d.read(taskId);
  if (task.state === 'canceled') return;
  if (isSettled(task.state)) throw forbidden(task, 'Only an open task can be canceled.');
  finish(d, d.edit(taskId), 'canceled', { code: 'canceled', message: `Canceled by ${user}` });
}

/** Ends a task without a result. Its own event comes after those of its descendants, as it may end a stream. */
export function finish(d: Draft, task: TaskRecord, state: 'failed' | 'canceled' | 'rejected', reason: Reason): void {
  endRun(d, task, 'canceled');
  close(d, task, { code: PARENT_ENDED, message: `Task ${task.task_id} above it ended as ${state}` });
  become(d, task, state, reason);
  returnToParent(d, task);
}

/** Drops all that the task waits for, and cancels its open descendants for the reason given. */
export function close(d: Draft, top: TaskRecord, reason: Reason): void {
  const closing = [top];
  for (const task of closing) {
    if (task.questions?.length) d.count('open_questions', -task.questions.length);
    task.questions = task.sleeps = task.retry_at = undefined;
    for (const { task_id, state } of childrenOf(d, task)) if (!isSettled(state)) closing.push(d.edit(task_id));
  }
  // From the leaves up, as a task's own event ends its stream.
  for (const task of closing.slice(1).reverse()) {
    endRun(d, task, 'canceled');
    become(d, task, 'canceled', reason);
  }
}

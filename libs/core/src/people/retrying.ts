import { isSettled } from '#contracts';
import type { Bearer, TaskRecord } from '#contracts';
import { PARENT_ENDED } from '../tasks/closing.js';
import type { Draft } from '../draft.js';
import { revive, voidFailures } from '../turns/endings.js';
import { moveToCurrentVersion } from '../negotiation/versions.js';
import { noteProgress } from '../stop-conditions/accounts.js';
import { endRun, forbidden, hasFailed, hasSubmitted, isAtWork, isCurrent, lineageOf } from '../tasks/tasks.js';
import { assign, assigneeFor } from '../teams/assigning.js';
import { noteMove, userName } from '../tasks/trail.js';
import { queueTurn } from '../turns/turns.js';
import { assertAddressee } from './addressing.js';

export function retry(d: Draft, taskId: string, by: Bearer): void {
  if (!hasFailed(d.read(taskId))) throw forbidden(d.read(taskId), 'Only a failed or rejected task can be retried.');
  retryAbove(d, d.read(taskId), by);
  noteMove(d, taskId, 'retry', userName(by));
  if (isSettled(d.read(taskId).state)) revive(d, d.edit(taskId));
}

export function reassign(d: Draft, taskId: string, by: Bearer, agent?: string): void {
  const task = d.read(taskId);
  if (agent === undefined) {
    noteMove(d, taskId, 'reassign', userName(by), `To version ${moveToCurrentVersion(d, taskId, by.user)}`);
    return;
  }
  if (!isAtWork(task) && !hasFailed(task)) throw forbidden(task, 'Only a task without a result can be reassigned.');
  const assignee = assigneeFor(d, task, agent, by.user);
  if (hasFailed(task)) retryAbove(d, task, by);
  noteProgress(d, taskId);
  noteMove(d, taskId, 'reassign', userName(by), `To "${agent}"`);
  assign(d, d.edit(taskId), assignee, `Reassigned to "${agent}" by ${by.user}`);
}

/** The tasks above have heard of the failure. So they are retried too, as far up as the first that is at work. */
function retryAbove(d: Draft, task: Readonly<TaskRecord>, by: Bearer): void {
  const lineage = lineageOf(d, task);
  const top = lineage.findIndex(isAtWork);
  const ended = top < 0 ? lineage : lineage.slice(0, top);
  for (const one of ended) {
    if (one.link?.reviews) throw forbidden(task, 'A review that failed is left to a person.');
    if (!hasFailed(one) && (one.reason?.code !== PARENT_ENDED || hasSubmitted(d, one))) {
      throw forbidden(task, `Task ${one.task_id} above it is ${one.state}, and no longer waits for it.`);
    }
    if (!isCurrent(d, one)) throw forbidden(task, 'The task above it has gone on without it.');
    assertAddressee(by, one.ended, 'This failure');
  }
  noteProgress(d, task.task_id);
  const working = lineage[top] && d.edit(lineage[top].task_id);
  if (working) {
    endRun(d, working, 'canceled', { message: `${by.user} had task ${task.task_id} below it tried again` });
    working.retry_at = undefined;
    voidFailures(working);
    queueTurn(d, working);
  }
  for (const { task_id } of ended.slice(1).reverse()) if (isSettled(d.read(task_id).state)) revive(d, d.edit(task_id));
}

import type { Criteria, TaskRecord } from '#contracts';
import { dropWaits } from '../tasks/closing.js';
import type { Draft } from '../draft.js';
import { FOR_PARTS, partsOf } from '../negotiation/splitting.js';
import { endGrants } from '../permissions/grants.js';
import { allows } from '../stop-conditions/limits.js';
import { become, childrenOf, endRun, isCurrent } from '../tasks/tasks.js';
import { lead, resultTasksOf } from '../teams/plans.js';
import { noteReview } from '../tasks/trail.js';
import { queueTurn } from '../turns/turns.js';
import { revise } from './criteria.js';
import { dismissReviewers } from './reviewers.js';
import { withdraw } from './staleness.js';

export type Feedback = { reason: string } & Criteria;

/** Ends the task's run and voids its journal. `why` is told of a run that was under way. */
export function newRound(d: Draft, task: TaskRecord, why?: string): void {
  endRun(d, task, 'canceled', { message: why });
  dropWaits(task);
  endGrants(task);
  dismissReviewers(d, task);
  const { length, retried } = task.journal;
  task.journal = { length, retried, round_start: length };
  task.round += 1;
  task.retries = 0;
  task.proposals = undefined;
  if (task.runs.length > 0) task.cause = 'rework';
}

/** Takes a split or planned task back to work. Its children go with it into the new round. */
export function reopen(d: Draft, task: TaskRecord): void {
  const children = childrenOf(d, task).filter((child) => isCurrent(d, child) && !child.link?.reviews);
  newRound(d, task);
  for (const { task_id, link, state } of children) {
    const child = d.edit(task_id);
    child.link = link && { ...link, round: task.round };
    // A part is accepted only with the whole.
    if (task.split && state === 'accepted') become(d, child, 'submitted');
  }
  if (task.split) become(d, task, 'waiting', FOR_PARTS);
  else lead(d, task);
}

/** Without `by`, those who decided are on the record already. Past `max_rework` the new round waits for a resume. */
export function sendBack(d: Draft, task: TaskRecord, by: string | undefined, feedback: Feedback): void {
  if (by !== undefined) noteReview(d, task, { decision: 'rework', by, reason: feedback.reason });
  rework(d, task, by ?? '', feedback);
  withdraw(d, task);
}

function rework(d: Draft, task: TaskRecord, by: string, feedback: Feedback): void {
  const { reason } = feedback;
  revise(d, task, by, feedback);
  task.feedback = reason;
  task.reworks = (task.reworks ?? 0) + 1;
  allows(d, task, { max_rework: 0 });
  if (!task.split && !task.planned) {
    newRound(d, task);
    queueTurn(d, task);
    return;
  }
  reopen(d, task);
  for (const { task_id } of partsOf(d, task)) rework(d, d.edit(task_id), by, feedback);
  for (const { task_id } of resultTasksOf(d, task)) {
    // One that rested on another of them is stale by now.
    if (d.read(task_id).state === 'accepted') sendBack(d, d.edit(task_id), task.task_id, { reason });
    else d.edit(task_id).feedback = reason;
  }
}

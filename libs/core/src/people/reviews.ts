import type { Bearer, Move, Reason, TaskRecord } from '#contracts';
import { finish } from '../tasks/closing.js';
import type { Draft } from '../draft.js';
import { describeReviewers } from '../review/reviewers.js';
import { sendBack } from '../review/rework.js';
import { forgetReworks } from '../review/staleness.js';
import { accept } from '../review/submission.js';
import { become, forbidden, hasEnded, isCurrent, lineageOf } from '../tasks/tasks.js';
import { noteReview, userName } from '../tasks/trail.js';
import { address, assertAddressee } from './addressing.js';
import { EXPIRY } from './questions.js';

export const SIGN_OFF_EXPIRED: Reason = { code: 'sign_off_expired', message: 'Nobody signed it off in time' };

/** Puts the latest version in a person's inbox. Without `to`, the rules of the delegator's team say whose. */
export function askForReview(d: Draft, task: TaskRecord, why?: string, to?: string): void {
  const { version, link } = task;
  const item = address(d, link ? d.read(link.parent_id) : task, 'review', { to });
  const message = `Version ${version} of the result waits for review${why === undefined ? '' : `: ${why}`}`;
  task.review = { ...item, default: item.default ?? 'cancel', message };
  become(d, task, 'submitted', { code: 'review', message });
  d.announce(task, { type: 'review.requested', version, to: item.to });
}

/** A person reviews what is in their inbox, and only the version that they saw. */
function reviewed(d: Draft, taskId: string, by: Bearer, version: number | undefined): TaskRecord {
  const task = d.read(taskId);
  assertAddressee(by, task.review ?? task.ended, task.review ? 'This review' : 'This sign-off');
  if (version !== undefined && version !== task.version) {
    throw forbidden(task, `Its latest version is ${task.version}, not ${version}.`);
  }
  return d.edit(taskId);
}

function refuse(d: Draft, task: Readonly<TaskRecord>, move: string): never {
  const underReview = task.link !== undefined || task.state === 'submitted';
  throw forbidden(
    task,
    underReview ? `It is reviewed by ${describeReviewers(d, task)}.` : `Only a completed task can be ${move}.`,
  );
}

export function acceptAsPerson(d: Draft, taskId: string, by: Bearer, version?: number): void {
  const { review, state } = d.read(taskId);
  if (!review && state !== 'completed') refuse(d, d.read(taskId), 'accepted');
  const task = reviewed(d, taskId, by, version);
  if (task.halt) throw forbidden(task, 'Resume it first.');
  noteReview(d, task, { decision: 'accept', by: userName(by) });
  if (review) accept(d, task);
  else become(d, task, 'archived');
}

export function reworkAsPerson(d: Draft, taskId: string, by: Bearer, move: Extract<Move, { type: 'rework' }>): void {
  const { review, state } = d.read(taskId);
  if (state === 'accepted') assertInUse(d, d.read(taskId));
  else if (!review && state !== 'completed') refuse(d, d.read(taskId), 'reworked');
  const task = reviewed(d, taskId, by, move.version);
  if (state === 'accepted') forgetReworks(task);
  sendBack(d, task, userName(by), move);
}

/** Whether redoing an accepted result would change anything. */
function assertInUse(d: Draft, task: Readonly<TaskRecord>): void {
  if (task.link?.splitters) throw forbidden(task, `It is reworked with the whole, task ${task.link.parent_id}.`);
  for (const above of lineageOf(d, task)) {
    if (above.link?.reviews) throw forbidden(task, 'A review is not reworked. Send back what it reviewed.');
    if (!isCurrent(d, above)) throw forbidden(task, 'The result above it no longer rests on it.');
    // A plan that failed on a result is taken up again by a better one.
    if (above.state === 'archived' || (hasEnded(above) && !(above.planned && above.state === 'failed'))) {
      throw forbidden(task, `Task ${above.task_id} above it is ${above.state}.`);
    }
  }
}

export function expireReview(d: Draft, task: TaskRecord): void {
  const reason = 'Nobody reviewed it in time';
  if (task.review?.default === 'rework') {
    sendBack(d, task, EXPIRY, { reason });
  } else if (task.review?.default === 'accept') {
    noteReview(d, task, { decision: 'accept', by: EXPIRY, reason });
    accept(d, task);
  } else {
    finish(d, task, 'canceled', { code: 'review_expired', message: reason });
  }
}

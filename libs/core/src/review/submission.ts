import { treeField } from '#contracts';
import type { OutputRecord, TaskRecord } from '#contracts';
import { close } from '../tasks/closing.js';
import { returnToParent } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { partsOf } from '../negotiation/splitting.js';
import { noteProgress } from '../stop-conditions/accounts.js';
import { become, endRun, termsOf } from '../tasks/tasks.js';
import { dismissReviewers, review } from './reviewers.js';

export type Submission = Omit<OutputRecord, 'version' | 'round' | 'agent_id' | 'at' | 'inspection'>;

/**
 * Stores a new version of the result. No child is left open or unreviewed under it. The parts of a split task are
 * the exception: they are reviewed with the whole.
 */
export function submit(d: Draft, task: TaskRecord, submission: Submission): void {
  const { task_id, round, route } = task;
  const message = `Task ${task_id} above it submitted without having accepted it`;
  if (!task.split) close(d, task, { code: 'unreviewed', message });
  const superseded = d.tree.get(treeField.output(task_id));
  if (superseded) d.tree.put(treeField.superseded(task_id, superseded.version), superseded);
  task.version += 1;
  const agent_id = route?.agent_id ?? termsOf(d, task).team ?? '';
  d.tree.put(treeField.output(task_id), {
    ...submission,
    version: task.version,
    round,
    agent_id,
    at: d.world.now,
  });
  task.unmet = task.stale = undefined;
  noteProgress(d, task_id);
  become(d, task, 'submitted');
  endRun(d, task, 'submitted');
  review(d, task);
}

/** Its reviewer has taken it. */
export function accept(d: Draft, task: TaskRecord): void {
  dismissReviewers(d, task);
  acceptParts(d, task);
  if (task.link) {
    noteProgress(d, task.task_id);
    become(d, task, 'accepted');
    returnToParent(d, task);
  } else {
    become(d, task, 'completed');
    if (termsOf(d, task).sign_off === 'auto') become(d, task, 'archived');
  }
}

function acceptParts(d: Draft, task: Readonly<TaskRecord>): void {
  for (const part of partsOf(d, task).filter(({ state }) => state === 'submitted')) {
    acceptParts(d, part);
    become(d, d.edit(part.task_id), 'accepted');
  }
}

import { isSettled, Refusal, resolutionKey } from '#contracts';
import type { CallOf, TaskRecord } from '#contracts';
import { noteAgentAct } from '../acts.js';
import { childNamed, returnToParent, type Child } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { revive } from '../turns/endings.js';
import { answerTo } from '../turns/journal.js';
import { forbidden } from '../tasks/tasks.js';
import { noteReview } from '../tasks/trail.js';
import { describeReviewers, isReviewedByDelegator } from './reviewers.js';
import { sendBack } from './rework.js';
import { startOver } from './staleness.js';
import { accept } from './submission.js';

const REASON_KEPT = 200;
const SUPERSEDED = 'This result was already sent back for rework.';

/** A run reviews by name, so it can reach its own children and no other task. */
export function underReview(d: Draft, parent: TaskRecord, name: string): Child {
  const child = childNamed(d, parent, name);
  if (!child) throw new Refusal('not_found', `Task ${parent.task_id} has no child "${name}"`);
  return child;
}

function assertBack(d: Draft, child: Child, move: string): void {
  if (child.state === 'accepted') return;
  if (child.state !== 'submitted' || child.fetch_at) throw forbidden(child, `Only a submitted task can be ${move}.`);
  if (!isReviewedByDelegator(d, child)) throw forbidden(child, `It is reviewed by ${describeReviewers(d, child)}.`);
}

export function acceptChild(d: Draft, parent: TaskRecord, { name, nth }: CallOf<'accept'>): void {
  const child = underReview(d, parent, name);
  if (child.link.nth !== nth) throw forbidden(child, SUPERSEDED);
  assertBack(d, child, 'accepted');
  if (child.state === 'accepted') return;
  if (child.unmet) throw forbidden(child, `It misses its criteria, and cannot be accepted. ${child.unmet.join('; ')}`);
  noteReview(d, child, { decision: 'accept', by: parent.task_id });
  noteAgentAct(d, parent, { action: 'task.accept', target: child.task_id });
  accept(d, d.edit(child.task_id));
}

/** Is called only while the journal has no answer to this call. */
export function reworkChild(d: Draft, parent: TaskRecord, call: CallOf<'rework'>): void {
  const { name, nth } = call;
  const child = underReview(d, parent, name);
  if (child.link.nth === nth) {
    if (isSettled(child.state)) revive(d, d.edit(child.task_id));
    return;
  }
  if (child.link.nth !== nth - 1) throw forbidden(child, SUPERSEDED);
  assertBack(d, child, 'reworked');

  const task = d.edit(child.task_id);
  const { reworks = [], made = [] } = child.link;
  const reason = call.reason.slice(0, REASON_KEPT);
  // Code that has started over comes to the same rework, if in other words. Making it again would never end.
  const at = made.indexOf(child.state === 'accepted' && !made.includes(reason) ? null : reason);
  task.link = { ...child.link, nth, made: made.filter((_, i) => i !== at) };
  const { round, journal } = parent;
  if (at >= 0) {
    returnToParent(d, task);
  } else {
    const heard = answerTo(d, parent, resolutionKey(name, nth - 1))?.position ?? Infinity;
    const mayHavePassedItOn = child.state === 'accepted' && (journal.delegated ?? 0) >= heard;
    noteAgentAct(d, parent, { action: 'task.rework', target: child.task_id });
    sendBack(d, task, parent.task_id, call);
    if (mayHavePassedItOn && parent.round === round) startOver(d, parent, [task]);
  }
  task.link = { ...task.link, reworks: [...reworks, parent.round > round || made[at] === null ? null : reason] };
}

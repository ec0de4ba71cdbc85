import { isoTime, treeField } from '#contracts';
import type { EndCommand, Failure, Reason, Refusal, TaskRecord } from '#contracts';
import { takeProgress } from './calls.js';
import { finish, PARENT_ENDED } from '../tasks/closing.js';
import { start } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { fence, isRepeatedEnd } from './fencing.js';
import { scatter } from '../negotiation/matching.js';
import { isOnOffer, passOn } from '../negotiation/offers.js';
import { isAgreed } from '../negotiation/routing.js';
import { review } from '../review/reviewers.js';
import { submit } from '../review/submission.js';
import { forgiveStall, limitOver } from '../stop-conditions/accounts.js';
import { become, childrenOf, endRun, hasSubmitted, isCurrent, termsOf } from '../tasks/tasks.js';
import { queueTurn } from './turns.js';

const FIRST_BACKOFF = 1000;
const LONGEST_BACKOFF = 60_000;

export function end(d: Draft, command: EndCommand): Refusal | null {
  const refusal = fence(d, command);
  if (refusal) return isRepeatedEnd(d, command) ? null : refusal;
  const task = d.edit(command.task_id);
  if (isOnOffer(task)) {
    // Its worker is stopping, and has not answered.
    task.turn = undefined;
    start(d, task);
    return null;
  }
  if (!takeProgress(d, task, command)) return null;
  const { ending } = command;
  if (ending.as === 'submitted') {
    submit(d, task, ending.package);
  } else if (ending.as === 'failed') {
    failRun(d, task, 'failed', ending.error);
  } else if (ending.as === 'released' || task.blocked || task.journal.length > command.seen) {
    if (ending.as === 'released') forgiveStall(task);
    task.turn = undefined;
    queueTurn(d, task);
  } else {
    suspend(d, task);
  }
  return null;
}

function suspend(d: Draft, task: TaskRecord): void {
  const request = task.questions?.find(({ permission }) => permission !== undefined);
  const question = request ?? task.questions?.[0];
  if (question) {
    endRun(d, task, 'paused');
    task.cause = 'resume';
    const reason = { code: request ? 'permission' : 'question', message: question.question };
    become(d, task, request ? 'auth_required' : 'input_required', reason);
    return;
  }
  become(d, task, 'waiting', reasonToWait(task));
  task.turn = undefined;
}

function reasonToWait({ sleeps = [], receives = [] }: Readonly<TaskRecord>): Reason {
  const due = sleeps.reduce((first, sleep) => Math.min(first, sleep.due), Infinity);
  if (due < Infinity) return { code: 'sleep', message: `Sleeping until ${isoTime(due)}` };
  if (receives.length > 0) return { code: 'message', message: 'Waiting for a message' };
  return { code: 'children', message: 'Waiting for its children' };
}

export function expire(d: Draft, { task_id, turn_id }: { task_id: string; turn_id: string }): void {
  const { turn } = d.read(task_id);
  if (turn?.turn_id !== turn_id || !turn.claim) return;
  const task = d.edit(task_id);
  const message = `Worker ${turn.claim.worker} was silent for longer than its lease`;
  if (isOnOffer(task)) passOn(d, task, { decision: 'timeout', code: 'worker_lost', reason: message });
  else failRun(d, task, 'lost', { message });
}

const maxRetries = (d: Draft, task: Readonly<TaskRecord>): number => limitOver(d, task, 'max_retries');

/** A failed run is not a failed task, until its retries are used up. */
function failRun(d: Draft, task: TaskRecord, outcome: 'failed' | 'lost', error: Omit<Failure, 'name'>): void {
  const retryable = error.retryable !== false;
  endRun(d, task, outcome, error);
  forgiveStall(task);
  const message = `Run ${task.runs.length} ${outcome === 'lost' ? 'was lost' : 'failed'}: ${error.message}`;
  if (!retryable || task.retries >= maxRetries(d, task)) {
    finish(d, task, 'failed', { code: retryable ? 'max_retries' : 'not_retryable', message });
    return;
  }
  const backoff = Math.min(FIRST_BACKOFF * 2 ** task.retries, LONGEST_BACKOFF);
  // Between half and all of it, so that tasks that failed together do not come back together.
  task.retry_at = d.world.now + Math.round(backoff * (0.5 + ((scatter(task.task_id) * 37) % 101) / 200));
  task.retries += 1;
  task.cause = 'retry';
  become(d, task, 'queued', { code: 'retry', message });
}

/** See `Work.suspect`. */
export function isSuspect(d: Draft, task: Readonly<TaskRecord>): boolean {
  if (task.retries === 0 || task.retries < maxRetries(d, task)) return false;
  return task.runs.findLast(({ outcome }) => outcome === 'lost' || outcome === 'failed')?.outcome === 'lost';
}

/** Has the next run do again the steps that threw and the children that failed. */
export function voidFailures(task: TaskRecord): void {
  task.cause = 'retry';
  task.journal = { ...task.journal, retried: task.journal.length };
}

/** Gives an ended task a fresh set of retries. Its successes stay, results that awaited its review among them. */
export function revive(d: Draft, task: TaskRecord): void {
  task.retries = 0;
  if (!isAgreed(task)) task.negotiated = task.negotiations?.length;
  else if (task.runs.length > 0) voidFailures(task);
  // What was supplied may be why nobody took it.
  const { supplied, ...terms } = termsOf(d, task);
  if (supplied && task.state === 'rejected') d.tree.put(treeField.spec(task.task_id), terms);
  restoreResults(d, task);
  start(d, task);
}

function restoreResults(d: Draft, parent: Readonly<TaskRecord>): void {
  for (const child of childrenOf(d, parent)) {
    const { task_id, reason } = child;
    if (reason?.code !== PARENT_ENDED || !isCurrent(d, child) || !hasSubmitted(d, child)) continue;
    become(d, d.edit(task_id), 'submitted');
    if (child.split) restoreResults(d, child);
    d.later(() => d.read(task_id).state === 'submitted' && review(d, d.edit(task_id)));
  }
}

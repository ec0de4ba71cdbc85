import { isSettled, Refusal, rootOf } from '#contracts';
import type { Bearer, Halt, Limits, Reason, TaskRecord } from '#contracts';
import { start } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { isAgreed } from '../negotiation/routing.js';
import { address, assertAddressee } from '../people/addressing.js';
import { review } from '../review/reviewers.js';
import { announceState, become, forbidden, tasksOf } from '../tasks/tasks.js';
import { lead } from '../teams/plans.js';
import { noteMove, userName } from '../tasks/trail.js';
import { queueTurn } from '../turns/turns.js';
import { accountsOver, limitIn, limitsWhere, noteProgress, update } from './accounts.js';
import { shortfall } from './limits.js';
import { watchTime } from './time.js';

const HELD: Reason = { code: 'halted', message: 'Its tree is halted' };
/** For how many leases a turn may run on in a halted tree. An endless loop of steps must not outlast a budget. */
const GRACE = 4;

const haltOver = (d: Draft, { task_id }: Readonly<TaskRecord>): Halt | undefined => d.read(rootOf(task_id)).halt;

export const isHalted = (d: Draft, task: Readonly<TaskRecord>): boolean => haltOver(d, task) !== undefined;

export const isPastGrace = (d: Draft, task: Readonly<TaskRecord>): boolean =>
  d.world.now > (haltOver(d, task)?.at ?? Infinity) + GRACE * d.world.lease;

/** In place of a turn. */
export function hold(d: Draft, task: TaskRecord): void {
  task.turn = undefined;
  become(d, task, 'queued', HELD);
}

/** Only the first cause is kept, so that a person gets one item. Any other trips again after the resume. */
export function halt(d: Draft, cause: Pick<Halt, 'reason' | 'account' | 'task_id' | 'wanted'>): void {
  if (d.read(rootOf(cause.task_id)).halt) return;
  const root = d.edit(rootOf(cause.task_id));
  root.halt = { ...address(d, root, 'halt', { default: 'cancel' }), ...cause };
  for (const { task_id, state, turn } of tasksOf(d, root)) if (turn && state === 'queued') hold(d, d.edit(task_id));
  announceState(d, root);
}

export function resume(d: Draft, taskId: string, by: Bearer, limits: Limits = {}): void {
  const { halt: cause } = d.read(taskId);
  if (!cause) {
    const above = isHalted(d, d.read(taskId)) ? `Resume its root, ${rootOf(taskId)}.` : undefined;
    throw forbidden(d.read(taskId), above ?? 'Only a halted task can be resumed.');
  }
  assertAddressee(by, cause, 'This halt');
  for (const [i, account] of accountsOver(d, d.read(cause.account)).entries()) {
    const set = limitsWhere(limits, (name, amount) => i === 0 || amount > limitIn(account, name));
    update(d, account, { limits: { ...account.limits, ...set } });
  }
  noteProgress(d, taskId);
  assertRoom(d, cause);

  const root = d.edit(taskId);
  noteMove(d, taskId, 'resume', userName(by), JSON.stringify(limits));
  root.halt = undefined;
  announceState(d, root);
  for (const { task_id } of tasksOf(d, root)) d.later(() => carryOn(d, d.read(task_id)));
}

function assertRoom(d: Draft, { account: holder, task_id, reason: { code }, wanted }: Halt): void {
  // Only the ledger knows. If there is still no room, the tree halts again.
  if (code === 'quota') return;
  const task = d.read(task_id);
  const [account] = accountsOver(d, d.read(holder));
  const goesOn = task.state === 'submitted' ? task.blocked : !isSettled(task.state);
  const lack = account && goesOn && shortfall(d, account, task, code, wanted);
  if (!lack) return;
  const least = code === 'budget' || code === 'deadline' ? 'more than that' : `at least ${String(lack.actual)}`;
  throw new Refusal('forbidden_move', `${lack.message}. To resume, raise ${code} to ${least}.`);
}

function carryOn(d: Draft, task: Readonly<TaskRecord>): void {
  const { task_id, state, reason, blocked, planned, link } = task;
  if (isSettled(state)) return;
  watchTime(d, task, false);
  if (reason?.code === HELD.code) (isAgreed(task) ? queueTurn : start)(d, d.edit(task_id));
  else if (state === 'submitted' && (blocked ?? !link)) review(d, d.edit(task_id));
  else if (blocked && planned) lead(d, d.edit(task_id));
}

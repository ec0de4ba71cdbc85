import { isSettled, type TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { accountOf, accountsOver, limitIn, update, type Account } from './accounts.js';
import { isHalted } from './halting.js';
import { allows, TIME_LEFT } from './limits.js';

// A budget cannot run out before all that is left of it has passed. So one timer is set for then, and most turns
// start and end without moving it.

export const timeRunning = (d: Draft, { millis, since = d.world.now }: Account): number => millis + d.world.now - since;

const endOfBudget = (d: Draft, account: Account): number =>
  d.world.now + limitIn(account, 'budget') - timeRunning(d, account);

/** A child that has submitted is no longer answerable for the time. */
export const isOnTheClock = ({ state, link }: Readonly<TaskRecord>): boolean =>
  !isSettled(state) && !(link && state === 'submitted');

/** Counts a turn that starts or ends. */
export function clock(d: Draft, task: Readonly<TaskRecord>, by: 1 | -1): void {
  for (const account of accountsOver(d, task)) {
    const running = account.running + by;
    if (running === 0) update(d, account, { running, millis: timeRunning(d, account), since: undefined });
    else update(d, account, { running, since: account.since ?? d.world.now });
    const { holder } = account;
    const due = account.running === 0 && isOnTheClock(holder) ? endOfBudget(d, account) : Infinity;
    if (due < (holder.check_at ?? Infinity)) d.edit(holder.task_id).check_at = due;
  }
}

/** Sets the timer of a task that has limits. `soon` expects a turn, which then need not move it. */
export function watchTime(d: Draft, task: Readonly<TaskRecord>, soon: boolean): void {
  const account = accountOf(d, task);
  if (!account) return;
  const budget = soon || account.running > 0 ? endOfBudget(d, account) : Infinity;
  const due = Math.min(budget, task.created_at + limitIn(account, 'deadline'));
  d.edit(task.task_id).check_at = due < Infinity && isOnTheClock(task) && !isHalted(d, task) ? due : undefined;
}

export function checkTime(d: Draft, taskId: string): void {
  allows(d, d.read(taskId), TIME_LEFT);
  watchTime(d, d.read(taskId), false);
}

import { keyOf, type CallOf, type TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { answerTo } from '../turns/journal.js';
import { quotasGrant, settleQuotas } from '../quotas.js';
import { charge, sum } from './accounts.js';
import { allows, grants } from './limits.js';

// To reserve is to charge in full. So a call that is never settled needs no rule of its own.

function spend(d: Draft, task: TaskRecord, amount: number): void {
  charge(d, task, 'cost', amount);
  const run = task.runs.at(-1);
  if (run) task.runs = task.runs.with(-1, { ...run, cost: sum(run.cost ?? 0, amount) });
}

/** The answer to `reserve`. */
interface Reservation {
  cost: number;
  at: number;
}

export function reserve(d: Draft, task: TaskRecord, call: CallOf<'reserve'>): Reservation | undefined {
  const { cost } = call;
  if (cost > 0) {
    if (!grants(d, task, { max_cost: cost }) || !quotasGrant(d, task, keyOf(call), cost)) return undefined;
    spend(d, task, cost);
  }
  return { cost, at: d.world.now };
}

export function settle(d: Draft, task: TaskRecord, step: CallOf<'step'>): void {
  const { name, settled, reserved: nth } = step;
  if (settled === undefined) return;
  const answer = nth === undefined ? undefined : answerTo(d, task, keyOf({ kind: 'reserve', name, nth }));
  const reservation = answer?.value as Reservation | undefined;
  const more = settled - (reservation?.cost ?? 0);
  spend(d, task, more);
  settleQuotas(d, task, keyOf(step), more, reservation?.at);
  if (more > 0) allows(d, task, { max_cost: 0 });
}

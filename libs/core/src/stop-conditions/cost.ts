import { keyOf, type CallOf, type TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { answerTo } from '../journal.js';
import { charge, sum } from './accounts.js';
import { allows, grants } from './limits.js';

// To reserve is to charge in full. So a call that is never settled needs no rule of its own.

function spend(d: Draft, task: TaskRecord, amount: number): void {
  charge(d, task, 'cost', amount);
  const run = task.runs.at(-1);
  if (run) task.runs = task.runs.with(-1, { ...run, cost: sum(run.cost ?? 0, amount) });
}

export function reserve(d: Draft, task: TaskRecord, cost: number): boolean {
  if (!grants(d, task, { max_cost: cost })) return false;
  spend(d, task, cost);
  return true;
}

export function settle(d: Draft, task: TaskRecord, { name, settled, reserved: nth }: CallOf<'step'>): void {
  if (settled === undefined) return;
  const reservation = nth === undefined ? undefined : answerTo(d, task, keyOf({ kind: 'reserve', name, nth }));
  const more = settled - Number(reservation?.value ?? 0);
  spend(d, task, more);
  if (more > 0) allows(d, task, { max_cost: 0 });
}

import { rootOf } from '#contracts';
import type { Noted } from '../history.js';
import type { Check, View } from './view.js';

const confirmedAt = (view: View, task_id: string): number =>
  Math.min(...view.movesOn(rootOf(task_id), 'cancel').map(({ confirmed }) => confirmed ?? Infinity));

/** By how much it began after its tree's cancel was confirmed and a lease had passed. */
export const lateness = (view: View, { task_id, at }: Noted): number =>
  at - confirmedAt(view, task_id) - view.setup.lease;

/** A worker that was frozen gets no allowance: it must look at its clock before it begins a step. */
const nothingBegins: Check = function* (view) {
  for (const execution of view.history.executions) {
    const [{ step, task_id, pid }, late] = [execution, lateness(view, execution)];
    if (late > 0) yield ['ran after cancel', `${step} of ${task_id} began ${late} ms too late, in process ${pid}`];
  }
  for (const { task_id, created, runs } of view.history.tasks) {
    const late = Math.max(created, ...runs.map(({ started }) => started)) - confirmedAt(view, task_id);
    if (late > 0) yield ['ran after cancel', `${task_id} or a run of it began ${late} ms after the confirmation`];
  }
};

export const CANCELS = [nothingBegins];

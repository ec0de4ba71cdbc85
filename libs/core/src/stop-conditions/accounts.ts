import { amountOf, DEFAULT_LIMITS, must, rootOf, treeField } from '#contracts';
import type { AccountRecord, Limits, StopConditions, TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { lineageOf } from '../tasks/tasks.js';

/** A task that has limits, and its record of them. */
export interface Account extends AccountRecord {
  holder: Readonly<TaskRecord>;
}

const NEW_ACCOUNT: AccountRecord = { limits: {}, tasks: 1, runs: 0, cost: 0, millis: 0, running: 0 };

export function accountOf(d: Draft, holder: Readonly<TaskRecord>): Account | undefined {
  const record = d.tree.get(treeField.account(holder.task_id));
  return record && { ...record, holder };
}

/** Those that a task counts against, from its own up to the root's. */
export const accountsOver = (d: Draft, task: Readonly<TaskRecord>): Account[] =>
  lineageOf(d, task)
    .map((holder) => accountOf(d, holder))
    .filter((account) => account !== undefined);

export function update(d: Draft, { holder }: Account, change: Partial<AccountRecord>): void {
  const field = treeField.account(holder.task_id);
  d.tree.put(field, { ...(d.tree.get(field) ?? NEW_ACCOUNT), ...change });
}

export const limitIn = ({ holder, limits }: Account, name: keyof Limits): number =>
  amountOf(limits[name] ?? (holder.link ? undefined : DEFAULT_LIMITS[name]));

export const limitOver = (d: Draft, task: Readonly<TaskRecord>, name: keyof Limits): number =>
  Math.min(...accountsOver(d, task).map((account) => limitIn(account, name)));

/** The limits given that pass a test, each with its amount. */
export function limitsWhere(given: StopConditions, test: (name: keyof Limits, amount: number) => boolean): Limits {
  const { max_parallel, ...limits } = given;
  const named = Object.entries(limits) as [keyof Limits, string | number | undefined][];
  return Object.fromEntries(named.filter(([name, limit]) => limit !== undefined && test(name, amountOf(limit))));
}

/** Gives a task that has not started an account, or lowers the limits in the one it has. */
export function narrow(d: Draft, holder: Readonly<TaskRecord>, given: StopConditions): void {
  const account = accountOf(d, holder) ?? { ...NEW_ACCOUNT, holder };
  const lower = limitsWhere(given, (name, amount) => amount < amountOf(account.limits[name]));
  update(d, account, { limits: { ...account.limits, ...lower } });
}

/** Without the error of binary fractions, in which three calls of 0.1 would not fit 0.3. */
export const sum = (a: number, b: number): number => (Number.isInteger(a + b) ? a + b : Number((a + b).toFixed(9)));

export function charge(d: Draft, task: Readonly<TaskRecord>, what: 'tasks' | 'runs' | 'cost', amount: number): void {
  for (const account of accountsOver(d, task)) update(d, account, { [what]: sum(account[what], amount) });
}

const progressOf = (d: Draft, taskId: string): number => must(d.tree, treeField.account(rootOf(taskId))).progress ?? 0;

/** Something new has come of the tree, so none of its tasks is stalled. */
export function noteProgress(d: Draft, taskId: string): void {
  const field = treeField.account(rootOf(taskId));
  d.tree.put(field, { ...must(d.tree, field), progress: progressOf(d, taskId) + 1 });
}

export const stalledTurns = (d: Draft, { task_id, stalled }: Readonly<TaskRecord>): number =>
  stalled?.progress === progressOf(d, task_id) ? stalled.turns : 0;

/** A turn counts as stalled from its start, until there is progress. */
export function countStall(d: Draft, task: TaskRecord): void {
  task.stalled = { progress: progressOf(d, task.task_id), turns: stalledTurns(d, task) + 1 };
}

/** For a turn that another limit bounds, or that ended through no doing of its own. */
export function forgiveStall(task: TaskRecord): void {
  task.stalled &&= { ...task.stalled, turns: Math.max(0, task.stalled.turns - 1) };
}

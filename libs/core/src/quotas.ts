import { isSettled, quotasOver, Refusal, rootOf, treeField } from '#contracts';
import type { Debit, Overdraft, Quota, TaskRecord } from '#contracts';
import type { Facts } from './decision.js';
import type { Draft } from './draft.js';
import { halt } from './stop-conditions/halting.js';

// Quotas span partitions, so the rules cannot count them. They go on as if there were room, and list what they took.
// The runtime has the ledger enter that before it commits, and if there was no room, has the command decided again.

type Taken = Debit extends infer One ? (One extends Debit ? Omit<One, 'tenant' | 'quotas' | 'at'> : never) : never;

function debit(d: Draft, counts: (quota: Quota) => unknown, taken: Taken, at = d.world.now): Overdraft | undefined {
  const { tenant, owner: user, after } = d.head;
  const quotas = quotasOver(d.directory.quotas ?? [], { tenant, user }).filter((one) => counts(one) !== undefined);
  if (quotas.length === 0) return undefined;
  // A tree may have the ids of one that was removed.
  const id = `${after} ${taken.id}`;
  const overdraft = d.world.overdrafts?.get(id);
  if (!overdraft) d.debits.push({ ...taken, id, tenant, quotas, at });
  return overdraft;
}

/** Follows every decision, so that no way to open or close a root can be forgotten. */
export function countActive(d: Draft, facts: Facts, taskId: string): void {
  const root = d.edited.get(rootOf(taskId));
  if (!root || !d.directory.quotas?.length) return;
  const { task_id: root_id, state } = root;
  const before = facts.tree.get(treeField.task(root_id));
  const id = `${root_id} ${before?.event ?? 0}`;
  const [wasOpen, isOpen] = [before !== undefined && !isSettled(before.state), !isSettled(state)];
  if (!before || (isOpen && !wasOpen)) {
    const overdraft = debit(d, ({ rate, active_tasks }) => rate ?? active_tasks, { kind: 'open', id, root_id });
    if (overdraft) throw new Refusal('quota_exceeded', overdraft.message, overdraft.wait);
  }
  if (!isOpen && (wasOpen || !before)) debit(d, ({ active_tasks }) => active_tasks, { kind: 'close', id, root_id });
}

const idOf = ({ turn }: Readonly<TaskRecord>, key: string): string => `${turn?.turn_id ?? ''} ${key}`;

function haltFor(d: Draft, { task_id }: Readonly<TaskRecord>, overdraft: Overdraft, wanted: number): void {
  halt(d, { reason: { code: 'quota', ...overdraft }, account: rootOf(task_id), task_id, wanted });
}

/** As `grants`: without room, the tree is now halted, and the task tries again once it is resumed. */
export function quotasGrant(d: Draft, task: TaskRecord, key: string, amount: number): boolean {
  if (d.read(rootOf(task.task_id)).halt?.reason.code !== 'quota') {
    const overdraft = debit(d, ({ cost }) => cost, { kind: 'reserve', id: idOf(task, key), amount });
    if (!overdraft) return true;
    haltFor(d, task, overdraft, amount);
  }
  task.blocked = true;
  return false;
}

/** What was not spent goes back to the period that it was reserved in, and what was spent on top counts now. */
export function settleQuotas(d: Draft, task: TaskRecord, key: string, amount: number, reservedAt?: number): void {
  if (amount === 0) return;
  const taken = { kind: 'settle', id: idOf(task, key), amount } as const;
  const overdraft = debit(d, ({ cost }) => cost, taken, amount < 0 ? reservedAt : undefined);
  if (overdraft) haltFor(d, task, overdraft, 0);
}

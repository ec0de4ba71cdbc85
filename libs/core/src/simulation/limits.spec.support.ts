import { amountOf, DEFAULT_LIMITS, must, rootOf, treeField } from '#contracts';
import type { Limits, TaskRecord } from '#contracts';
import type { Step } from './auditor.spec.support.js';
import { lineage, type Tree } from './invariants.spec.support.js';

function limitOf({ records }: Tree, { task_id, link }: TaskRecord, name: keyof Limits): number {
  return amountOf(records.get(treeField.account(task_id))?.limits[name] ?? (link ? undefined : DEFAULT_LIMITS[name]));
}

export const lowestOver = (tree: Tree, task: TaskRecord, name: keyof Limits): number =>
  Math.min(...lineage(task, tree).map((above) => limitOf(tree, above, name)));

const under = (top: TaskRecord, tree: Tree): TaskRecord[] => [
  top,
  ...tree.below(top.task_id).flatMap((child) => under(child, tree)),
];

const total = (amounts: number[]): number => Math.round(amounts.reduce((a, b) => a + b, 0) * 1e6) / 1e6;

/** Keeps its own count of what each tree has used, from the tasks and runs that it sees. */
export class Meter {
  private readonly ran = new Map<string, { millis: number; since?: number }>();
  /** By task: its turns since the last step, result, acceptance or move of its tree. */
  private readonly idle = new Map<string, number>();

  /** The rule that a step breaks, if any. */
  check({ command, decision, tree }: Step, now: number): string | undefined {
    const begun = decision.tasks.filter(
      ({ before, after }) => after.state === 'running' && before?.state !== 'running',
    );
    const root = must(tree.records, treeField.task(rootOf(command.task_id)));
    if (root.halt && (begun.length > 0 || tree.tasks.some(({ turn, state }) => turn && state !== 'running'))) {
      return 'no turn starts in a halted tree';
    }
    for (const { after: task } of begun) {
      this.idle.set(task.task_id, (this.idle.get(task.task_id) ?? 0) + 1);
      if ((this.idle.get(task.task_id) ?? 0) > lowestOver(tree, task, 'max_stalled_turns')) return 'max_stalled_turns';
      if ((task.reworks ?? 0) > lowestOver(tree, task, 'max_rework')) return 'max_rework';
      for (const above of lineage(task, tree)) {
        if (now - above.created_at >= limitOf(tree, above, 'deadline')) return 'deadline';
        if (this.timeOf(above, now) >= limitOf(tree, above, 'budget')) return 'budget';
      }
    }
    const stalls = 'ending' in command && command.ending.as === 'suspended' && command.calls.length === 0;
    const quiet = command.type === 'claim' || (stalls && decision.tasks.length === 1);
    if (!quiet && decision.tree.size > 0) this.idle.clear();

    for (const holder of new Set(
      decision.tasks.flatMap(({ after }) => lineage(must(tree.records, treeField.task(after.task_id)), tree)),
    )) {
      const broken = this.checkAccount(holder, tree, now);
      if (broken) return broken;
    }
    return undefined;
  }

  private timeOf({ task_id }: TaskRecord, now: number): number {
    const { millis = 0, since = now } = this.ran.get(task_id) ?? {};
    return millis + now - since;
  }

  private checkAccount(holder: TaskRecord, tree: Tree, now: number): string | undefined {
    const account = tree.records.get(treeField.account(holder.task_id));
    if (!account) return undefined;
    const tasks = under(holder, tree);
    const runs = tasks.flatMap((task) => task.runs);
    const levels = (task: TaskRecord): number =>
      lineage(task, tree).filter(({ link }) => link && !link.splitters && !link.reviews).length;
    const used = {
      max_tasks: tasks.length,
      max_runs: runs.filter(({ cause }) => cause !== 'resume').length,
      max_cost: total(runs.map(({ cost = 0 }) => cost)),
      max_delegation_depth: Math.max(...tasks.map(levels)) - levels(holder),
    };
    const running = tasks.some(({ state }) => state === 'running');
    const millis = this.timeOf(holder, now);
    this.ran.set(holder.task_id, { millis, since: running ? now : undefined });
    const counted = [account.tasks, account.runs, account.cost, account.millis + now - (account.since ?? now)];
    if (String(counted) !== String([used.max_tasks, used.max_runs, used.max_cost, millis])) return 'an account adds up';
    return (Object.keys(used) as (keyof typeof used)[]).find((name) => used[name] > limitOf(tree, holder, name));
  }
}

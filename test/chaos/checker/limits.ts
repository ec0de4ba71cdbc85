import { DEFAULT_LIMITS, isSettled, parseDuration, rootOf, type StopConditions } from '#contracts';
import type { Final, Seen } from '../history.js';
import { groupBy, sum, type Check, type View } from './view.js';

/** How much of something was in use at a time. */
type Use = [at: number, amount: number];

function accumulated(changes: Use[]): Use[] {
  let total = 0;
  return changes.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]).map(([at, by]) => [at, (total += by)]);
}

function depthOf(view: View, { parent_id }: Final): number {
  const parent = view.tasks.get(parent_id ?? '');
  return parent ? 1 + depthOf(view, parent) : 0;
}

function running(events: Seen[], root_id: string): Use[] {
  const tasks = new Set<string>();
  return events.flatMap(({ type, task_id = '', at }): Use[] => {
    if (rootOf(task_id) !== root_id || !type.startsWith('task.')) return [];
    if (type === 'task.running') tasks.add(task_id);
    else tasks.delete(task_id);
    return [[at, tasks.size]];
  });
}

/** Counted from the tasks and from the agents' own log, not from the mesh's `usage`. */
function usesOf(view: View, root: Final, paid: Use[]): Partial<Record<keyof StopConditions, Use[]>> {
  const tree = view.trees.get(root.task_id) ?? [];
  const starts = ({ runs }: Final, ...causes: string[]) =>
    runs.filter(({ cause }) => causes.includes(cause)).map(({ started }): Use => [started, 1]);
  // A review adds no level.
  const delegated = tree.filter(({ name }) => !name?.includes('review'));
  return {
    max_tasks: accumulated(tree.map(({ created }) => [created, 1])),
    max_runs: accumulated(tree.flatMap((task) => starts(task, 'initial', 'retry', 'rework'))),
    max_cost: accumulated(paid),
    max_rework: tree.flatMap((task) => accumulated(starts(task, 'rework'))),
    max_retries: tree.flatMap((task) => accumulated(starts(task, 'retry'))),
    max_delegation_depth: delegated.map((task) => [task.created, depthOf(view, task)]),
    max_parallel: running(view.replays.get(root.session_id)?.events ?? [], root.task_id),
  };
}

const stopConditions: Check = function* (view) {
  const executions = groupBy(view.history.executions, ({ task_id }) => rootOf(task_id));
  for (const { submission, root } of view.roots) {
    const paid = (executions.get(root.task_id) ?? []).map(({ at, cost }): Use => [at, cost]);
    const resumes = view.movesOn(root.task_id, 'resume');
    const first = { ...DEFAULT_LIMITS, ...submission.limits };
    for (const [name, uses] of Object.entries(usesOf(view, root, paid)) as [keyof StopConditions, Use[]][]) {
      const limitAt = (time: number) => resumes.findLast(({ sent }) => sent <= time)?.limits?.[name] ?? first[name];
      const past = uses.find(([at, amount]) => amount > Number(limitAt(at) ?? Infinity));
      if (past)
        yield [`past ${name}`, `${root.task_id} came to ${past[1]}, and ${String(limitAt(past[0]))} is allowed`];
    }
    const spent = sum(paid.map(([, cost]) => cost));
    if (spent > (root.cost ?? 0))
      yield ['cost not charged', `${root.task_id} spent ${spent}, and was charged ${String(root.cost)}`];
  }
};

const quotas: Check = function* (view) {
  for (const { user, active_tasks = Infinity, cost } of view.setup.quotas) {
    const roots = view.roots.filter(({ submission }) => !user || submission.user === user);
    // A root is surely open from its acknowledgement to its end.
    const open = roots.flatMap(({ submission: { acknowledged = 0 }, root }): Use[] => {
      const ended = view.replays
        .get(root.session_id)
        ?.events.findLast(({ task_id, type }) => task_id === root.task_id && type.startsWith('task.'))?.at;
      if (!isSettled(root.state)) return [[acknowledged, 1]];
      if (ended === undefined || ended <= acknowledged) return [];
      return [
        [acknowledged, 1],
        [ended, -1],
      ];
    });
    const crowded = accumulated(open).find(([, count]) => count > active_tasks);
    if (crowded) yield ['past active_tasks', `${crowded[1]} roots were open at ${new Date(crowded[0]).toISOString()}`];
    if (!cost) continue;

    // A cost is reserved after its task is made and before its step begins. If both are in one period, so is that.
    const periodOf = (time = NaN) => String(Math.floor(time / parseDuration(cost.per)));
    const ids = new Set(roots.map(({ root }) => root.task_id));
    const placed = view.history.executions.filter(
      ({ task_id, at }) => ids.has(rootOf(task_id)) && periodOf(view.tasks.get(task_id)?.created) === periodOf(at),
    );
    for (const [period, executions] of groupBy(placed, ({ at }) => periodOf(at))) {
      const spent = sum(executions.map((execution) => execution.cost));
      if (spent > cost.limit) yield ['past the cost quota', `${spent} was spent in period ${period}`];
    }
  }
};

export const LIMITS = [stopConditions, quotas];

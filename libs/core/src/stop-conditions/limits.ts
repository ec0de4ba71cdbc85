import { DEFAULT_LIMITS } from '#contracts';
import type { Condition, Halt, TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { hasLiveRun, lineageOf } from '../tasks/tasks.js';
import { accountsOver, limitIn, stalledTurns, sum, type Account } from './accounts.js';
import { halt } from './halting.js';
import { timeRunning } from './time.js';

type Task = Readonly<TaskRecord>;

interface Measure {
  used: (d: Draft, account: Account, task: Task) => number;
  /** What it would come to. */
  says: (actual: number, task: Task) => string;
}

function depthBelow(d: Draft, { holder }: Account, task: Task): number {
  const lineage = lineageOf(d, task);
  const below = lineage.slice(
    0,
    lineage.findIndex(({ task_id }) => task_id === holder.task_id),
  );
  return below.filter(({ link }) => !link?.splitters && !link?.reviews).length;
}

const MEASURES: Record<Condition, Measure> = {
  budget: {
    used: (d, account) => timeRunning(d, account),
    says: (actual) => `Turns have been running for ${Math.round(actual / 100) / 10} s`,
  },
  deadline: {
    used: (d, { holder }) => d.world.now - holder.created_at,
    says: (actual) => `It was created ${Math.round(actual / 100) / 10} s ago`,
  },
  max_cost: {
    used: (_, { cost }) => cost,
    says: (actual, { task_id }) => `A step of task ${task_id} brings the cost to ${actual}`,
  },
  max_delegation_depth: {
    used: depthBelow,
    says: (actual, { task_id }) => `Task ${task_id} would delegate to level ${actual}`,
  },
  max_tasks: {
    used: (_, { tasks }) => tasks,
    says: (actual, { task_id }) => `Task ${task_id} would bring the number of tasks to ${actual}`,
  },
  max_runs: {
    used: (_, { runs }) => runs,
    says: (actual, { task_id }) => `Task ${task_id} would start run number ${actual}`,
  },
  max_rework: {
    used: (_d, _account, { reworks = 0 }) => reworks,
    says: (actual, { task_id, feedback }) =>
      `Task ${task_id} would start rework number ${actual} (${feedback?.slice(0, 500) ?? ''})`,
  },
  max_stalled_turns: {
    used: (d, _, task) => stalledTurns(d, task),
    says: (actual, { task_id }) => `Task ${task_id} would take turn number ${actual} in a row with no progress`,
  },
};

/** Why an account has no room for what a task wants, if it has none. */
export function shortfall(
  d: Draft,
  account: Account,
  task: Task,
  code: Condition,
  wanted: number,
): Halt['reason'] | undefined {
  const limit = limitIn(account, code);
  const used = MEASURES[code].used(d, account, task);
  if (used + wanted <= limit) return undefined;
  const actual = sum(used, wanted);
  if (actual <= limit) return undefined;
  const whose = account.holder.link ? ` of task ${account.holder.task_id}` : '';
  const stated = account.limits[code] ?? DEFAULT_LIMITS[code] ?? limit;
  return { code, message: `${MEASURES[code].says(actual, task)}, and ${code}${whose} is ${stated}`, limit, actual };
}

/** Whether a task may have so much more of each. If not, the tree is now halted. */
export function allows(d: Draft, task: Task, wants: Partial<Record<Condition, number>>): boolean {
  for (const account of accountsOver(d, task)) {
    for (const [code, wanted] of Object.entries(wants) as [Condition, number][]) {
      const reason = shortfall(d, account, task, code, wanted);
      if (!reason) continue;
      halt(d, { reason, account: account.holder.task_id, task_id: task.task_id, wanted });
      return false;
    }
  }
  return true;
}

/** As `allows`, for what the task will try again once the tree is resumed. */
export function grants(d: Draft, task: TaskRecord, wants: Partial<Record<Condition, number>>): boolean {
  if (allows(d, task, wants)) return true;
  task.blocked = true;
  return false;
}

export const TIME_LEFT = { budget: 1, deadline: 1 };

/** A run that an answer resumes is not counted. */
export const startsCountedRun = (task: Task): boolean => !hasLiveRun(task) && task.cause !== 'resume';

export const mayBeginTurn = (d: Draft, task: Task): boolean =>
  allows(d, task, { ...TIME_LEFT, max_rework: 0, max_stalled_turns: 1, max_runs: Number(startsCountedRun(task)) });

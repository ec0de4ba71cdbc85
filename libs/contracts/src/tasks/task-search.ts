import { parseDuration } from '../common/duration.js';
import { rootOf } from './ids.js';
import { must, standingOf, treeField, type Records } from '../stored/record-fields.js';
import type { TaskRecord } from '../stored/records.js';
import type { Page, Reason, Run, Task, TaskState } from './task.js';
import { isoTime } from './views.js';

// Finding tasks, and showing many at once.

/** A task must meet all that are given. */
export interface TaskFilter {
  /** Plain text, in any case, within its id, session, owner, name, agent, capability, team or goal. */
  q?: string;
  /** Any of these. */
  state?: TaskState | TaskState[];
  session_id?: string;
  root_id?: string;
  agent?: string;
  /** Those whose run, which has not ended, is on this version. */
  agent_version?: string;
  team?: string;
  owner?: string;
  /** Leaves out children. */
  roots?: boolean;
  /** A duration, for which it has not changed. */
  idle_for?: string;
}

export const TASK_ORDERS = ['newest', 'oldest'] as const;

export interface TaskSearch extends TaskFilter {
  /** By the time of creation. The default is `newest`. */
  order?: (typeof TASK_ORDERS)[number];
}

/** What every row has. Its size does not grow with what the task was given, or has made. */
interface Row extends Pick<
  Task,
  'task_id' | 'parent_id' | 'name' | 'executor' | 'state' | 'created_at' | 'updated_at'
> {
  reason: Pick<Reason, 'code' | 'message'> | null;
}

export interface TaskSummary extends Row, Pick<Task, 'root_id' | 'session_id' | 'team' | 'owner'> {
  capability: string | null;
  agent: string | null;
  goal: string | null;
  child_count: number;
}

export type RunSpan = Pick<Run, 'number' | 'cause' | 'agent_id' | 'outcome' | 'started_at' | 'ended_at'>;

export interface TreeNode extends Row {
  runs: RunSpan[];
}

/** In order of creation, so a parent comes before its children. */
export interface TreePage extends Page<TreeNode> {
  /** The events after this cursor tell of every change that the items lack, and may repeat some that they have. */
  after: string;
}

const MAX_ROW_TEXT = 200;

const cut = (text: string): string =>
  text.length > MAX_ROW_TEXT ? `${text.slice(0, MAX_ROW_TEXT).replace(/[\ud800-\udbff]$/, '')}…` : text;

function rowView(task: TaskRecord): Row {
  const { state, reason } = standingOf(task);
  return {
    task_id: task.task_id,
    parent_id: task.link?.parent_id ?? null,
    name: task.link?.name ?? null,
    executor: task.route?.agent_id ?? null,
    state,
    reason: reason ? { code: reason.code, message: cut(reason.message) } : null,
    created_at: isoTime(task.created_at),
    updated_at: isoTime(task.updated_at),
  };
}

export function nodeView(task: TaskRecord): TreeNode {
  const runs = task.runs.map(({ cause, agent_id, outcome = null, started_at, ended_at }, i) => ({
    number: i + 1,
    cause,
    agent_id,
    outcome,
    started_at: isoTime(started_at),
    ended_at: ended_at === undefined ? null : isoTime(ended_at),
  }));
  return { ...rowView(task), runs };
}

/** Needs the records of the tree, the task and its spec. */
export function summaryView(records: Records, taskId: string): TaskSummary {
  const tree = must(records, treeField.tree);
  const task = must(records, treeField.task(taskId));
  const { capability, agent, goal } = must(records, treeField.spec(taskId));
  return {
    ...rowView(task),
    root_id: rootOf(taskId),
    session_id: tree.session_id,
    team: (task.team ?? tree.team)?.name ?? null,
    owner: tree.owner,
    capability: capability ?? null,
    agent: agent ?? null,
    goal: goal === undefined ? null : cut(goal),
    child_count: task.children,
  };
}

const folded = (text: string): string => text.normalize().toLowerCase();

/** The test needs the records of the tree and the task, and for `q` that of its spec. */
export function matcherOf(filter: TaskFilter, now: number): (records: Records, taskId: string) => boolean {
  const is = (wanted: string | undefined, actual: string | undefined): boolean => actual === (wanted ?? actual);
  const states = filter.state && [filter.state].flat();
  const idleSince = filter.idle_for === undefined ? Infinity : now - parseDuration(filter.idle_for);
  const sought = filter.q && folded(filter.q);
  return (records, taskId) => {
    const { session_id, owner, team: rootTeam } = must(records, treeField.tree);
    const task = must(records, treeField.task(taskId));
    const { link, route, runs, team = rootTeam } = task;
    const fits =
      (states?.includes(standingOf(task).state) ?? true) &&
      is(filter.session_id, session_id) &&
      is(filter.root_id, rootOf(taskId)) &&
      is(filter.agent, route?.agent_id) &&
      is(filter.agent_version, runs.find(({ outcome }) => outcome === undefined)?.version) &&
      is(filter.team, team?.name) &&
      is(filter.owner, owner) &&
      !(filter.roots && link) &&
      task.updated_at <= idleSince;
    if (!fits || !sought) return fits;
    const { agent, capability, goal } = must(records, treeField.spec(taskId));
    const names = [taskId, session_id, owner, link?.name, route?.agent_id, route?.capability, team?.name];
    return [...names, agent, capability, goal].some((text) => text !== undefined && folded(text).includes(sought));
  };
}

import { must, standingOf, treeField, type Field, type Records } from './records.js';
import { spilledAt, spilledUnder, type Spilled } from './spilled.js';
import type { TaskState } from './task.js';

/** One root task of a session. `result` is null until it has completed. */
export interface HistoryItem extends Spilled {
  task_id: string;
  state: TaskState;
  input: unknown;
  result: unknown;
}

export interface Session {
  session_id: string;
  /** The latest root tasks, oldest first. */
  history: HistoryItem[];
  /** Leads to the history before this page. */
  next_cursor: string | null;
  state: Record<string, unknown>;
}

/** What `historyItem` reads of a tree. */
export const historyFields = (rootId: string): Field<unknown>[] =>
  [treeField.task, treeField.spec, treeField.output].map((field) => field(rootId));

export function historyItem(tree: Records, task_id: string): HistoryItem {
  const { state } = standingOf(must(tree, treeField.task(task_id)));
  const done = state === 'completed' || state === 'archived' ? tree.get(treeField.output(task_id)) : undefined;
  const { input = null, spilled = [] } = must(tree, treeField.spec(task_id));
  const paths = [
    ...spilled.filter((path) => path === 'input'),
    ...(done?.spilled?.filter((path) => path.startsWith('result')) ?? []),
  ];
  return { task_id, state, input, result: done?.result ?? null, ...spilledAt(paths) };
}

/** The answer to a run's `history` call. */
export function historyAnswer(history: HistoryItem[]): { value: unknown } & Spilled {
  const paths = history.flatMap((item, i) => spilledUnder(`value/${i}`, item));
  return { value: history.map(({ spilled, ...item }) => item), spilled: paths.length > 0 ? paths : undefined };
}

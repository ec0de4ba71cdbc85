import { must, standingOf, treeField, type Field, type Records } from './record-fields.js';
import type { HistoryItem } from '../tasks/session.js';
import { spilledAt, spilledUnder, type Spilled } from '../context/spilled.js';

/** What `historyItem` reads. */
export const historyFields = (rootId: string): Field<unknown>[] => [
  treeField.task(rootId),
  treeField.spec(rootId),
  treeField.output(rootId),
];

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
export function historyCall(history: HistoryItem[]): { value: unknown } & Spilled {
  const paths = history.flatMap((item, i) => spilledUnder(`value/${i}`, item));
  return { value: history.map(({ spilled, ...item }) => item), spilled: paths.length > 0 ? paths : undefined };
}

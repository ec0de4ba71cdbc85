import { jsonBytes, must, treeField } from '#contracts';
import type { Entry, JournalPage, TaskRecord } from '#contracts';
import { withCited } from '../context/facts.js';
import type { Draft } from '../draft.js';
import { queueTurn } from './turns.js';

const PAGE_BYTES = 256 * 1024;

// A journal is only ever added to. A rework or a retry moves a mark, which voids entries without touching them.
function stands({ journal }: Readonly<TaskRecord>, entry: Entry): boolean {
  return entry.position > journal.round_start && !(entry.redo && entry.position <= journal.retried);
}

/** An entry, before it has a place. */
export type Answer = Omit<Entry, 'position' | 'key'>;

export function answerTo(d: Draft, task: Readonly<TaskRecord>, key: string): Entry | undefined {
  const position = d.tree.get(treeField.position(task.task_id, key));
  const entry = position === undefined ? undefined : must(d.tree, treeField.entry(task.task_id, position));
  return entry && stands(task, entry) ? entry : undefined;
}

export const isAnswered = (d: Draft, task: Readonly<TaskRecord>, key: string): boolean =>
  answerTo(d, task, key) !== undefined;

/** Answers a call, and wakes the task if it was waiting. */
export function record(d: Draft, task: TaskRecord, answer: Omit<Entry, 'position'>): void {
  const position = task.journal.length + 1;
  task.journal = { ...task.journal, length: position };
  d.tree.put(treeField.entry(task.task_id, position), { position, ...answer });
  d.tree.put(treeField.position(task.task_id, answer.key), position);
  if (['waiting', 'input_required', 'auth_required'].includes(task.state)) queueTurn(d, task);
}

export function journalPage(d: Draft, task: Readonly<TaskRecord>, seen: number): JournalPage {
  const { length, round_start } = task.journal;
  const entries: Entry[] = [];
  let through = Math.max(seen, round_start);
  for (let bytes = 0; through < length && bytes < PAGE_BYTES; through++) {
    const stored = must(d.tree, treeField.entry(task.task_id, through + 1));
    if (!stands(task, stored)) continue;
    const entry = withCited(d, stored);
    entries.push(entry);
    bytes += jsonBytes(entry);
  }
  return { entries, through, length };
}

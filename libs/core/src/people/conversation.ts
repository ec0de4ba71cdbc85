import { asksOf, chunks, jsonBytes, must, treeField, type Said } from '#contracts';
import type { TaskChange } from '../decision.js';
import type { Draft } from '../draft.js';

/** Each addition writes all of them, so only the latest stay. */
const MAX_SAID_BYTES = 128 * 1024;

export function noteSaid(d: Draft, { said }: Said): void {
  if (!said) return;
  const all = [...(d.tree.get(treeField.said) ?? []), ...said];
  const [latest = []] = chunks(all.reverse(), jsonBytes, MAX_SAID_BYTES);
  d.tree.put(treeField.said, latest.reverse());
}

/** Keeps the tree's count of what waits for a person, and the time of that. */
export function countAsks(d: Draft, tasks: TaskChange[]): void {
  if (tasks.every(({ before, after }) => asksOf(before) === asksOf(after) && before?.halt === after.halt)) return;
  d.count(
    'open_questions',
    tasks.reduce((sum, { before, after }) => sum + asksOf(after) - asksOf(before), 0),
  );
  d.tree.put(treeField.tally, { ...must(d.tree, treeField.tally), changed_at: d.world.now });
}

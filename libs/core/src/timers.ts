import type { TaskRecord } from '#contracts';
import type { Draft } from './draft.js';
import { record } from './journal.js';
import { queueTurn } from './turns.js';

export function sleep(d: Draft, task: TaskRecord, millis: number, key: string): void {
  const sleeps = task.sleeps ?? [];
  if (!sleeps.some((other) => other.key === key)) task.sleeps = [...sleeps, { key, due: d.world.now + millis }];
}

/** Does whatever is due for the task. An early or repeated tick finds nothing. */
export function tick(d: Draft, taskId: string): void {
  const { now } = d.world;
  const { sleeps = [], retry_at = Infinity } = d.read(taskId);
  const over = sleeps.filter(({ due }) => due <= now).sort((a, b) => a.due - b.due);
  if (over.length > 0) d.edit(taskId).sleeps = sleeps.filter(({ due }) => due > now);
  for (const { key } of over) record(d, d.edit(taskId), { key });
  if (retry_at <= now) {
    d.edit(taskId).retry_at = undefined;
    queueTurn(d, d.edit(taskId));
  }
}

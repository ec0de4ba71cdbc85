import { dueOf, type ClockCommand, type TaskRecord } from '#contracts';
import { finish } from './closing.js';
import type { Draft } from '../draft.js';
import { sendCancellations } from '../turns/handles.js';
import { record } from '../turns/journal.js';
import { expireQuestion } from '../people/questions.js';
import { expireReview, SIGN_OFF_EXPIRED } from '../people/reviews.js';
import { review } from '../review/reviewers.js';
import { checkTime } from '../stop-conditions/time.js';
import { become } from './tasks.js';
import { queueTurn } from '../turns/turns.js';

export function sleep(d: Draft, task: TaskRecord, millis: number, key: string): void {
  const sleeps = task.sleeps ?? [];
  if (!sleeps.some((other) => other.key === key)) task.sleeps = [...sleeps, { key, due: d.world.now + millis }];
}

/** Does whatever is due for the task. An early or repeated tick finds nothing. */
export function tick(d: Draft, { task_id: taskId, fetched }: Extract<ClockCommand, { type: 'tick' }>): void {
  const isDue = ({ due = Infinity }: { due?: number } = {}): boolean => due <= d.world.now;
  if (!isDue({ due: dueOf(d.read(taskId)) })) return;
  const task = d.edit(taskId);
  // First, so that nothing is started that a limit has already ruled out.
  if (isDue({ due: task.check_at })) checkTime(d, taskId);
  const over = [...(task.sleeps ?? []), ...(task.receives ?? []).map((wait) => ({ ...wait, value: null }))].filter(
    isDue,
  );
  task.sleeps &&= task.sleeps.filter((wait) => !isDue(wait));
  task.receives &&= task.receives.filter((wait) => !isDue(wait));
  for (const { due, ...answer } of over.sort((a, b) => Number(a.due) - Number(b.due))) record(d, task, answer);
  for (const question of task.questions?.filter(isDue) ?? []) expireQuestion(d, task, question);
  sendCancellations(d, task);
  if (isDue({ due: task.retry_at })) {
    task.retry_at = undefined;
    queueTurn(d, task);
  }
  if (isDue({ due: task.fetch_at })) review(d, task, fetched);
  if (isDue(task.review) && !task.halt) expireReview(d, task);
  if (isDue(task.halt)) finish(d, task, 'canceled', { code: 'halt_expired', message: 'Nobody resumed it in time' });
  if (isDue(task.ended)) become(d, task, 'archived', SIGN_OFF_EXPIRED);
}

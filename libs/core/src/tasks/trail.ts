import { isoTime, treeField, USER } from '#contracts';
import type { Identity, MoveMade, Review, TaskRecord, Trail } from '#contracts';
import type { Draft } from '../draft.js';

/** A task keeps the latest so many of each list, as all are part of its view. */
const MAX_KEPT = 1000;
const MAX_DETAIL = 1000;

export const userName = ({ user }: Identity): string => `${USER}${user}`;

export const trailOf = (d: Draft, taskId: string): Partial<Trail> => d.tree.get(treeField.trail(taskId)) ?? {};

export function extendTrail<List extends keyof Trail>(
  d: Draft,
  taskId: string,
  list: List,
  item: Trail[List][0],
): void {
  const trail = trailOf(d, taskId);
  d.tree.put(treeField.trail(taskId), { ...trail, [list]: [...(trail[list] ?? []), item].slice(-MAX_KEPT) });
}

export function noteMove(d: Draft, taskId: string, move: MoveMade['move'], by: string, detail?: string): void {
  extendTrail(d, taskId, 'moves', { move, by, detail: detail?.slice(0, MAX_DETAIL), timestamp: isoTime(d.world.now) });
}

export function noteReview(
  d: Draft,
  task: Readonly<TaskRecord>,
  said: Pick<Review, 'decision' | 'by' | 'reason'>,
): void {
  const { decision, by, reason } = said;
  const review = { version: task.version, decision, by, reason: reason?.slice(0, MAX_DETAIL) };
  extendTrail(d, task.task_id, 'reviews', { ...review, timestamp: isoTime(d.world.now) });
}

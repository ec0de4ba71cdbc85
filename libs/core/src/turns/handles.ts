import { MAX_WAITS, treeField, type CallOf, type CanceledCommand, type Route, type TaskRecord } from '#contracts';
import type { Facts } from '../decision.js';
import type { Draft } from '../draft.js';
import { currentRoute, queueFor } from '../negotiation/routing.js';
import { EXPIRY } from '../people/questions.js';
import { isAtWork } from '../tasks/tasks.js';
import { noteMove } from '../tasks/trail.js';

// A run that waits is on no worker, so it cannot pass a cancel on. The task keeps the handles of its outside work,
// and a worker is sent each one that is left behind.

/** With a pause that starts at a lease and doubles, that is about four hours. */
const MAX_TRIES = 10;

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

export function noteHandles(task: TaskRecord, { name: step, holds, releases = [] }: CallOf<'step'>): void {
  const kept = task.handles?.filter((one) => !releases.includes(one.step)) ?? [];
  task.handles = unlessEmpty(holds === undefined ? kept : [...kept, { step, handle: holds }]);
}

/** Has these canceled, by the agent of the route. */
export function abandon(d: Draft, taskId: string, route: Route, handles: unknown[]): void {
  if (handles.length === 0) return;
  const task = d.edit(taskId);
  const added = handles.map((handle) => ({ route, handle, tries: 0, due: d.world.now }));
  task.cancellations = [...(task.cancellations ?? []), ...added].slice(0, MAX_WAITS);
}

/** Follows every decision, so that no way to end a task or start it over can forget its outside work. */
export function dropHandles(d: Draft, facts: Facts): void {
  for (const task of d.edited.values()) {
    const before = task.handles && facts.tree.get(treeField.task(task.task_id));
    if (!before?.route || (isAtWork(task) && task.round === before.round)) continue;
    const handles = task.handles?.map(({ handle }) => handle) ?? [];
    task.handles = undefined;
    const hasResult = task.version > before.version;
    if (!hasResult) abandon(d, task.task_id, before.route, handles);
  }
}

/** Asks a worker for each that is due, and gives up on those that were asked for too often. */
export function sendCancellations(d: Draft, task: TaskRecord): void {
  const { task_id } = task;
  const { now, lease } = d.world;
  const left = task.cancellations?.flatMap((one) => {
    const { route, handle, tries, due } = one;
    if (due > now) return one;
    if (tries >= MAX_TRIES) {
      const detail = `No worker of "${route.agent_id}" has said that it canceled ${JSON.stringify(handle)}`;
      noteMove(d, task_id, 'cancel', EXPIRY, detail);
      return [];
    }
    const queue = queueFor(d, currentRoute(d, { ...task, route }));
    const cancel = { capability: route.capability, handle };
    d.cancellations.push({ queue, task_id, turn_id: `${task_id}.cancel`, cancel });
    return { ...one, tries: tries + 1, due: now + lease * 2 ** tries };
  });
  task.cancellations = left && unlessEmpty(left);
}

export function canceled(d: Draft, { task_id, agent_id, handle }: CanceledCommand): void {
  const { cancellations = [] } = d.read(task_id);
  const left = cancellations.filter((one) => one.route.agent_id !== agent_id || !isSame(one.handle, handle));
  if (left.length < cancellations.length) d.edit(task_id).cancellations = unlessEmpty(left);
}

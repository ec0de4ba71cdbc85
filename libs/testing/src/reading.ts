import { Spill } from '#artifacts';
import { CONTEXT_CAP, inboxItems, isoTime, matcherOf, Refusal, taskView } from '#contracts';
import type { Bearer, InboxFilter, InboxItem, Task, TaskFilter } from '#contracts';
import type { TestEvent } from './api.js';
import { copyOf, type Store } from './store.js';

// What the gateway reads from state. Each answer is a copy, which a test may change.

function viewOf(store: Store, taskId: string): Task {
  return copyOf(taskView(store.tree(taskId), taskId));
}

const matches = (item: object, filter: object): boolean =>
  Object.entries(filter).every(([field, value]) => value === undefined || Reflect.get(item, field) === value);

/** With its whole result, as the client gives it. */
export async function taskIn<Result>(store: Store, taskId: string): Promise<Task<Result>> {
  const task = viewOf(store, taskId);
  if (task.output) await new Spill(store.artifacts, taskId, CONTEXT_CAP).fetch(task.output);
  return task as Task<Result>;
}

export function childIn(store: Store, parentId: string, name: string): string {
  const { children } = viewOf(store, parentId);
  const names = children.map((id) => store.tasks.get(id)?.link?.name);
  const child = children[names.lastIndexOf(name)];
  if (child !== undefined) return child;
  const known = [...new Set(names)].join(', ') || 'none';
  throw new Refusal('not_found', `Task ${parentId} has no child ${JSON.stringify(name)} (known: ${known})`);
}

export function tasksIn(store: Store, filter: Omit<TaskFilter, 'idle_for'>): Task[] {
  const fits = matcherOf(filter, 0);
  return [...store.tasks.keys()].reverse().flatMap((id) => (fits(store.tree(id), id) ? viewOf(store, id) : []));
}

export function inboxIn(store: Store, { user, role }: Bearer, filter: InboxFilter): InboxItem[] {
  const all = [...store.tasks.values()].flatMap((task) => inboxItems(store.tree(task.task_id), task));
  const own = all.filter((item) => (role === 'admin' || item.to === user) && matches(item, filter));
  return copyOf(own).sort((a, b) => a.created_at.localeCompare(b.created_at));
}

export function eventsIn(store: Store, taskId: string): TestEvent[] {
  const isWithin = (id?: string): boolean =>
    id !== undefined && (id === taskId || isWithin(store.tasks.get(id)?.link?.parent_id));
  const events = store.events.filter(({ task_id }) => isWithin(task_id));
  return copyOf(events).map(({ seq, at, run_id, turn_id, ...event }) => ({ ...event, timestamp: isoTime(at) }));
}

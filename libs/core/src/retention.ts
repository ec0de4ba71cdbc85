import { historyItem, MAX_HISTORY, must, partAt, range, rootOf, sessionField, treeField } from '#contracts';
import type { Command, HistoryItem, Span, TaskRecord, TaskState } from '#contracts';
import type { Facts } from './decision.js';
import type { Draft } from './draft.js';
import { tasksOf } from './tasks/tasks.js';

export interface Retention {
  /** How long a tree stays once its root is over. */
  millis: number;
  /** No session that has left the partition had a later event. A new one counts on from here. */
  floor: number;
}

/** All that leaves with a tree. */
export interface Removal {
  tasks: Readonly<TaskRecord>[];
  events: Span[];
  /** Set if the session leaves too: the number of its last event. */
  last_event?: number;
}

const OVER: readonly TaskState[] = ['archived', 'canceled', 'failed', 'rejected'];

/** Follows every decision, so that no rule can forget it. */
export function retain(d: Draft, facts: Facts, taskId: string): void {
  noteEvents(d);
  const root = d.edited.get(rootOf(taskId));
  const { now, retention } = d.world;
  if (!root || root.event === facts.tree.get(treeField.task(root.task_id))?.event) return;
  root.remove_at = retention && OVER.includes(root.state) ? now + retention.millis : undefined;
}

/** The trees of a session share one count of events, so each notes which numbers are its own. */
function noteEvents({ events, tree }: Draft): void {
  const [first, last] = [events[0]?.seq, events.at(-1)?.seq];
  if (first === undefined || last === undefined) return;
  const [from = first, to = first - 1, earlier = 0] = tree.get(treeField.span) ?? [];
  const goesOn = to === first - 1;
  if (!goesOn) tree.put(treeField.earlierSpan(earlier + 1), [from, to]);
  tree.put(treeField.span, goesOn ? [from, last, earlier] : [first, last, earlier + 1]);
}

/** If the command is the tick that ends its tree's retention, says what leaves, and notes what the session keeps. */
export function removalBy(d: Draft, { type, task_id }: Command): Removal | undefined {
  if (type !== 'tick' || (d.tree.get(treeField.task(task_id))?.remove_at ?? Infinity) > d.world.now) return undefined;
  const tasks = tasksOf(d, d.read(task_id));
  const session = must(d.session, sessionField.session);
  const removed = (session.removed ?? 0) + 1;
  if (removed === session.roots) return { tasks, events: [], last_event: session.seq };

  const { number } = d.head;
  d.session.put(sessionField.session, { ...session, removed });
  if (number > session.roots - MAX_HISTORY) {
    d.session.put(sessionField.past(number), [number, withoutArtifacts(historyItem(d.tree, task_id))]);
  }
  const [first, last, earlier] = must(d.tree, treeField.span);
  return {
    tasks,
    events: [...range(1, earlier).map((nth) => must(d.tree, treeField.earlierSpan(nth))), [first, last]],
  };
}

/** A spilled value leaves with its tree. What stands in for it is what a run is given for one that is missing. */
function withoutArtifacts({ spilled = [], ...item }: HistoryItem): HistoryItem {
  const kept = JSON.parse(JSON.stringify(item)) as HistoryItem;
  const error = `This value was too large for the history, and was removed with task ${item.task_id}`;
  for (const keys of spilled.map((path) => path.split('/'))) {
    const stub = partAt(kept, keys);
    const holder = partAt(kept, keys.slice(0, -1)) as object;
    Reflect.set(holder, keys.at(-1) as string, { ref: partAt(stub, ['ref']) ?? stub, error });
  }
  return kept;
}

import { keyText, taskOf, type Backlog, type Backlogs, type ChannelKey, type PartitionBacklogs } from '#contracts';
import type { Conditions } from './conditions.js';
import type { Dispatcher } from './dispatcher.js';
import { workKey, type Turn } from './turn.js';

/** How many of its deepest channels, and of its oldest, a partition tells of. */
const TOLD = 100;

/** The unclaimed turns of one partition in one channel, or for one work queue. */
export interface WaitingGroup {
  oldest: Turn;
  backlog: number;
  queues: Set<string>;
}

const userKey = ({ user, model }: Turn): ChannelKey => ({ user, model });

/** A new root waits in its user's channel and in its work channel. Any other turn waits only in the second. */
export function waitingIn(
  { turns }: Dispatcher,
  wanted: (turn: Turn) => boolean = () => true,
): Record<'user' | 'work' | 'queues', WaitingGroup[]> {
  const waiting: Turn[] = [];
  for (const turn of turns.values()) if (turn.stage !== 'claimed' && wanted(turn)) waiting.push(turn);
  const roots = waiting.filter(({ paced }) => paced);
  return {
    user: grouped(roots, (turn) => keyText(userKey(turn))),
    work: grouped(waiting, (turn) => keyText(workKey(turn))),
    queues: grouped(waiting, ({ queue }) => queue),
  };
}

function grouped(turns: Turn[], nameOf: (turn: Turn) => string): WaitingGroup[] {
  const groups = new Map<string, WaitingGroup>();
  for (const turn of turns) {
    const name = `${turn.partition} ${turn.tenant} ${nameOf(turn)}`;
    const group = groups.get(name) ?? { oldest: turn, backlog: 0, queues: new Set() };
    if (group.backlog++ === 0) groups.set(name, group);
    if (turn.queued_at < group.oldest.queued_at) group.oldest = turn;
    group.queues.add(turn.queue);
  }
  return [...groups.values()];
}

export function backlogsOf(
  dispatcher: Dispatcher,
  partition: number,
  tenant: string,
): Omit<PartitionBacklogs, 'runtime'> {
  const { user, work, queues } = waitingIn(
    dispatcher,
    (turn) => turn.partition === partition && turn.tenant === tenant,
  );
  return {
    user: top(user, userKey, dispatcher.conditions),
    work: top(work, workKey, dispatcher.conditions),
    queues: queues.map(({ oldest, backlog }) => ({ queue: oldest.queue, backlog, oldest_at: oldest.queued_at })),
  };
}

function top(groups: WaitingGroup[], keyOf: (turn: Turn) => ChannelKey, conditions: Conditions): Backlogs {
  const view = ({ oldest, backlog, queues }: WaitingGroup): Backlog => ({
    key: keyOf(oldest),
    backlog,
    oldest_at: oldest.queued_at,
    task_id: taskOf(oldest.turn_id),
    consumers: [...new Set([...queues].flatMap((queue) => conditions.workers(queue)))],
  });
  const byAge = groups.toSorted((a, b) => a.oldest.queued_at - b.oldest.queued_at);
  // The sort is stable, so of two as deep, the older comes first.
  const deepest = new Set(byAge.toSorted((a, b) => b.backlog - a.backlog).slice(0, TOLD));
  const older = byAge.slice(0, TOLD).filter((group) => !deepest.has(group));
  return {
    total: groups.reduce((sum, { backlog }) => sum + backlog, 0),
    channels: [...deepest, ...older].map(view),
  };
}

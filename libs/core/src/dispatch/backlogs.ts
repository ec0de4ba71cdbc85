import { keyText, taskOf, type Backlog, type Backlogs, type ChannelKey, type PartitionBacklogs } from '#contracts';
import type { Conditions } from './conditions.js';
import type { Dispatcher } from './dispatcher.js';
import { workKey, type Turn } from './turn.js';

/** How many of its deepest channels, and of its oldest, a partition tells of. */
const TOLD = 100;

/** The unclaimed turns in one channel, or for one work queue. */
interface Group {
  oldest: Turn;
  backlog: number;
  queues: string[];
}

/** A new root waits in its user's channel and in its work channel. Any other turn waits only in the second. */
export function backlogsOf(
  { turns, conditions }: Dispatcher,
  partition: number,
  tenant: string,
): Omit<PartitionBacklogs, 'runtime'> {
  const waiting: Turn[] = [];
  for (const turn of turns.values())
    if (turn.partition === partition && turn.tenant === tenant && turn.stage !== 'claimed') waiting.push(turn);
  const roots = waiting.filter(({ paced }) => paced);
  return {
    user: top(roots, ({ user, model }) => ({ user, model }), conditions),
    work: top(waiting, workKey, conditions),
    queues: grouped(waiting, ({ queue }) => queue).map(({ oldest, backlog }) => ({
      queue: oldest.queue,
      backlog,
      oldest_at: oldest.queued_at,
    })),
  };
}

function grouped(turns: Turn[], nameOf: (turn: Turn) => string): Group[] {
  const groups = new Map<string, Group>();
  for (const turn of turns) {
    const name = nameOf(turn);
    const group = groups.get(name) ?? { oldest: turn, backlog: 0, queues: [] };
    if (group.backlog++ === 0) groups.set(name, group);
    if (turn.queued_at < group.oldest.queued_at) group.oldest = turn;
    if (!group.queues.includes(turn.queue)) group.queues.push(turn.queue);
  }
  return [...groups.values()];
}

function top(turns: Turn[], keyOf: (turn: Turn) => ChannelKey, conditions: Conditions): Backlogs {
  const view = ({ oldest, backlog, queues }: Group): Backlog => ({
    key: keyOf(oldest),
    backlog,
    oldest_at: oldest.queued_at,
    task_id: taskOf(oldest.turn_id),
    owner: oldest.user,
    consumers: [...new Set(queues.flatMap((queue) => conditions.workers(queue)))],
  });
  const byAge = grouped(turns, (turn) => keyText(keyOf(turn))).sort((a, b) => a.oldest.queued_at - b.oldest.queued_at);
  // The sort is stable, so of two as deep, the older comes first.
  const deepest = new Set(byAge.toSorted((a, b) => b.backlog - a.backlog).slice(0, TOLD));
  const older = byAge.slice(0, TOLD).filter((group) => !deepest.has(group));
  return {
    total: turns.length,
    channels: [...deepest, ...older].map(view),
  };
}

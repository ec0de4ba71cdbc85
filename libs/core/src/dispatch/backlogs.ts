import { keyText, type Backlogs, type ChannelKey, type PartitionBacklogs } from '#contracts';
import type { Conditions } from './conditions.js';
import type { Dispatcher } from './dispatcher.js';
import { workKey, type Turn } from './turn.js';

const DEEPEST = 100;

/** A new root waits in its user's channel and in its work channel. Any other turn waits only in the second. */
export function backlogsOf(
  { turns, conditions }: Dispatcher,
  partition: number,
  tenant: string,
): Omit<PartitionBacklogs, 'runtime'> {
  const waiting = [...turns.values()].filter(
    (turn) => turn.partition === partition && turn.tenant === tenant && turn.stage !== 'claimed',
  );
  const roots = waiting.filter(({ paced }) => paced);
  return {
    user: deepest(roots, ({ user, model }) => ({ user, model }), conditions),
    work: deepest(waiting, workKey, conditions),
  };
}

function deepest(turns: Turn[], keyOf: (turn: Turn) => ChannelKey, conditions: Conditions): Backlogs {
  const channels = new Map<string, { key: ChannelKey; backlog: number; oldest_at: number; queues: string[] }>();
  for (const turn of turns) {
    const key = keyOf(turn);
    const channel = channels.get(keyText(key)) ?? { key, backlog: 0, oldest_at: Infinity, queues: [] };
    channels.set(keyText(key), channel);
    channel.backlog += 1;
    channel.oldest_at = Math.min(channel.oldest_at, turn.queued_at);
    if (!channel.queues.includes(turn.queue)) channel.queues.push(turn.queue);
  }
  return {
    total: turns.length,
    deepest: [...channels.values()]
      .sort((a, b) => b.backlog - a.backlog || a.oldest_at - b.oldest_at)
      .slice(0, DEEPEST)
      .map(({ queues, ...channel }) => ({
        ...channel,
        consumers: [...new Set(queues.flatMap((queue) => conditions.workers(queue)))],
      })),
  };
}

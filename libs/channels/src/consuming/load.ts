import type { ChannelClass } from '../channel-class.js';
import type { Lanes } from './lanes.js';

/** What a partition's owner has to do. */
export interface Load {
  /** Messages that are not consumed. */
  backlog: number;
  /** When the oldest of them was stored. Infinity if there is none. */
  oldest_at: number;
  /** The places of the window that are taken. */
  out: number;
  channels: Record<'live' | 'parked' | 'suspended', number>;
}

/** Unlike an inspection it reads one message at most. `undelivered` is how many the feed has yet to bring. */
export async function loadOf(of: ChannelClass, partition: number, lanes: Lanes, undelivered: number): Promise<Load> {
  const load = { backlog: undelivered, out: lanes.load, channels: { live: 0, parked: 0, suspended: 0 } };
  let first: { cursor: number; token?: string } = { cursor: lanes.delivered };
  for (const lane of lanes.each()) {
    load.channels[lane.suspended ? 'suspended' : lane.parked ? 'parked' : 'live'] += 1;
    load.backlog += lane.mark[1];
    if (lane.behind && lane.cursor < first.cursor) first = lane;
  }
  const oldest =
    load.backlog > 0 ? await of.messages.get(of.subject(partition, first.token), first.cursor + 1) : undefined;
  return { ...load, oldest_at: oldest?.time.getTime() ?? Infinity };
}

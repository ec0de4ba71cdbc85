import type { Dispatcher } from './dispatcher.js';
import { runnableAmong } from './runnable.js';
import { lineKey, type Turn } from './turn.js';

/** A channel is in the last of these that any of its turns is in. */
export const CHANNEL_STATES = ['parked', 'live', 'suspended'] as const;
type ChannelState = (typeof CHANNEL_STATES)[number];

/** One tenant's channels of one class in one partition. */
export interface ClassCensus {
  tenant: string;
  partition: number;
  class: 'user' | 'work';
  backlog: number;
  /** Infinity if nothing waits. */
  oldest_at: number;
  /** The turns that are offered or claimed. */
  out: number;
  channels: Record<ChannelState, number>;
}

/** One team's turns in one work queue. */
interface QueueCensus {
  tenant: string;
  queue: string;
  team: string;
  claimed: number;
  runnable: number;
  /** Of those that are runnable. Infinity if none is. */
  oldest_at: number;
}

export interface Census {
  classes: ClassCensus[];
  queues: QueueCensus[];
}

/** Counts the turns of these partitions. */
export function censusOf(dispatcher: Dispatcher, partitions: ReadonlySet<number>): Census {
  const turns = [...dispatcher.turns.values()].filter(({ partition }) => partitions.has(partition));
  const classes = groups(turns, ({ tenant, partition }) => `${partition} ${tenant}`).flatMap((some) => {
    const roots = some.filter(({ paced, stage }) => paced && stage !== 'claimed');
    return [classCensus(dispatcher, 'user', some[0], roots), classCensus(dispatcher, 'work', some[0], some)];
  });
  const busy = [...turns.filter(({ stage }) => stage === 'claimed'), ...runnableAmong(turns, dispatcher)];
  const queues = groups(busy, ({ queue, team = '' }) => `${queue} ${team}`).map((some) => {
    const [{ tenant, queue, team = '' }] = some;
    const { backlog, oldest_at } = waitingAmong(some);
    return { tenant, queue, team, claimed: some.length - backlog, runnable: backlog, oldest_at };
  });
  return { classes, queues };
}

function classCensus(
  dispatcher: Dispatcher,
  name: 'user' | 'work',
  { tenant, partition }: Turn,
  turns: Turn[],
): ClassCensus {
  const channels = { parked: 0, live: 0, suspended: 0 };
  for (const channel of groups(turns, name === 'work' ? lineKey : ({ user, model }) => `${user}\n${model}`)) {
    // A turn that is held moves when the tree ahead of it does, and so says nothing of its channel.
    const states = channel.filter(({ stage }) => stage !== 'held').map((turn) => stateOf(dispatcher, name, turn));
    channels[CHANNEL_STATES.findLast((state) => states.includes(state)) ?? 'live'] += 1;
  }
  const out = turns.filter(({ stage }) => stage === 'offered' || stage === 'claimed').length;
  return { tenant, partition, class: name, ...waitingAmong(turns), out, channels };
}

function stateOf({ conditions, pacing }: Dispatcher, name: 'user' | 'work', turn: Turn): ChannelState {
  if (turn.stage !== 'aside') return pacing.waitsForPermit(turn) ? 'parked' : 'live';
  const key = conditions.suspensionOf(turn)?.key;
  return key?.[name === 'user' ? 'user' : 'session_id'] === undefined ? 'parked' : 'suspended';
}

function waitingAmong(turns: Turn[]): Pick<ClassCensus, 'backlog' | 'oldest_at'> {
  const waiting = turns.filter(({ stage }) => stage !== 'claimed');
  return { backlog: waiting.length, oldest_at: waiting.reduce((at, turn) => Math.min(at, turn.queued_at), Infinity) };
}

function groups(turns: Turn[], nameOf: (turn: Turn) => string): [Turn, ...Turn[]][] {
  const found = new Map<string, [Turn, ...Turn[]]>();
  for (const turn of turns) {
    const name = nameOf(turn);
    if (!found.get(name)?.push(turn)) found.set(name, [turn]);
  }
  return [...found.values()];
}

import { sessionKeyOf, type ChannelKey, type PendingTurn, type Rate, type Suspension } from '#contracts';
import type { Order } from './sorted.js';

/**
 * `aside`: its agent is offline or takes no new runs, or its channel suspended. `held`: it waits for its line, or
 * for room in its tree. `paced`: it waits for its user's turn at the work queue. `offered`: it is in that queue.
 */
export type Stage = 'aside' | 'held' | 'paced' | 'offered' | 'claimed';

/** A turn on its way to a worker. */
export interface Turn extends Readonly<PendingTurn> {
  readonly partition: number;
  /** Counts the turns that came before it. */
  readonly arrival: number;
  stage: Stage;
  /** A new root that has its permit. It keeps it while it is set aside. */
  paid?: true;
}

/** What keeps a turn from a worker. */
export type Hold =
  | { by: 'agent' }
  | ({ by: 'suspension' } & Suspension)
  /** Another partition's tree may be ahead in a user's line, and is not known here. */
  | { by: 'line'; key: ChannelKey; ahead?: string }
  | { by: 'max_parallel'; limit: number }
  | { by: 'rate'; user: string; rates: Rate[] }
  | { by: 'slots'; slots: number };

export const byPriority: Order<Turn> = (a, b) =>
  b.priority - a.priority || a.queued_at - b.queued_at || a.arrival - b.arrival;

/** The channel that orders its tree. */
export function workKey({ ordered_by, user, session_id, environment }: Turn): ChannelKey {
  if (ordered_by === 'user') return { user };
  return ordered_by === 'session' ? { session_id } : { session_id, environment };
}

/** The same as text, which is unique across tenants. */
export function lineKey(turn: Turn): string {
  if (turn.ordered_by === 'user') return userLineOf(turn);
  return `${sessionKeyOf(turn.turn_id)}${turn.ordered_by === 'session' ? '' : `/${turn.environment}`}`;
}

/** As state knows it. */
export const userLineOf = ({ tenant, user }: Turn): string => JSON.stringify([tenant, user]);

/** A tenant's name has no space. */
export const userOf = ({ tenant, user }: Pick<Turn, 'tenant' | 'user'>): string => `${tenant} ${user}`;

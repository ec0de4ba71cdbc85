import type { Conditions } from './conditions.js';
import { insert, remove } from './sorted.js';
import { byPriority, userOf, type Turn } from './turn.js';

/** One user's turns for one work queue. */
export interface Lane {
  readonly queue: Queue;
  /** New roots, which need a permit each if a rate applies. */
  readonly fresh: Turn[];
  /** The turns of trees that have begun. No rate holds them back, or leaders would starve their children. */
  readonly going: Turn[];
  permits: number;
}

interface Queue {
  readonly name: string;
  readonly offered: Set<Turn>;
  readonly lanes: Map<string, Lane>;
  /** The lanes that may have a turn to offer, in the order that they are served. */
  readonly ready: Set<Lane>;
}

const listIn = (lane: Lane, { paced }: Turn): Turn[] => (paced ? lane.fresh : lane.going);

/**
 * Keeps each work queue shallow, with no more unclaimed turns than its workers have slots, and gives each free place
 * to the next user in turn. So what one user has queued delays another by about one turn for each slot.
 */
export class Pacing {
  /** The lanes whose next root waits for a permit. */
  readonly wanting = new Set<Lane>();
  private hasNewWant = false;
  private readonly queues = new Map<string, Queue>();
  private readonly changed = new Set<Queue>();

  add(turn: Turn): void {
    const name = turn.queue;
    const queue: Queue = this.queues.get(name) ?? { name, offered: new Set(), lanes: new Map(), ready: new Set() };
    const lane = queue.lanes.get(userOf(turn)) ?? { queue, fresh: [], going: [], permits: 0 };
    this.queues.set(name, queue);
    queue.lanes.set(userOf(turn), lane);
    turn.stage = 'paced';
    insert(listIn(lane, turn), turn, byPriority);
    this.wake(lane);
  }

  remove(turn: Turn): void {
    const queue = this.queues.get(turn.queue);
    const lane = queue?.lanes.get(userOf(turn));
    if (lane && turn.stage === 'paced') this.take(lane, turn);
    if (!queue?.offered.delete(turn)) return;
    this.changed.add(queue);
    if (lane && turn.paid) this.wake(lane);
  }

  /** How many permits a lane can use. Those that wait in the work queue count, or a busy fleet would save up a burst. */
  wantOf({ queue, fresh }: Lane, conditions: Conditions): number {
    const [next] = fresh;
    if (!next) return 0;
    const paid = [...queue.offered].filter(({ paid, user }) => paid && user === next.user).length;
    const limits = conditions.buckets(next).map(({ limit }) => limit - paid);
    return Math.min(fresh.length, conditions.slots(queue.name), ...limits);
  }

  waitsForPermit(turn: Turn): boolean {
    const lane = this.queues.get(turn.queue)?.lanes.get(userOf(turn));
    return turn.stage === 'paced' && turn.paced === true && lane !== undefined && this.wanting.has(lane);
  }

  /** Whether a lane has come to want a permit since the last call. */
  takeNewWant(): boolean {
    const { hasNewWant } = this;
    this.hasNewWant = false;
    return hasNewWant;
  }

  permit(lane: Lane, permits: number): void {
    lane.permits = permits;
    this.wanting.delete(lane);
    this.wake(lane);
  }

  /** For when slots or rates may have changed. */
  wakeAll(): void {
    for (const { lanes } of this.queues.values()) for (const lane of lanes.values()) this.wake(lane);
  }

  /** The turns to offer now. */
  advance(conditions: Conditions): Turn[] {
    const offers: Turn[] = [];
    for (const { name, offered, ready } of this.changed) {
      // A lane that is put back comes round again in the same loop.
      for (const lane of ready) {
        if (offered.size >= conditions.slots(name)) break;
        ready.delete(lane);
        const turn = this.nextOf(lane, conditions);
        if (!turn) continue;
        ready.add(lane);
        this.take(lane, turn);
        turn.stage = 'offered';
        offered.add(turn);
        offers.push(turn);
      }
    }
    this.changed.clear();
    return offers;
  }

  offered(): Turn[] {
    return [...this.queues.values()].flatMap(({ offered }) => [...offered]);
  }

  /** At equal priority, work that has begun goes first. */
  private nextOf(lane: Lane, conditions: Conditions): Turn | undefined {
    const [fresh, going] = [lane.fresh[0], lane.going[0]];
    if (!fresh || (going && going.priority >= fresh.priority)) return going;
    if (lane.permits > 0 || !conditions.needsPermit(fresh)) return fresh;
    if (!this.wanting.has(lane) && this.wantOf(lane, conditions) > 0) {
      this.hasNewWant = true;
      this.wanting.add(lane);
    }
    return going;
  }

  private take(lane: Lane, turn: Turn): void {
    remove(listIn(lane, turn), turn, byPriority);
    if (turn.paced && !turn.paid && lane.permits > 0) {
      lane.permits -= 1;
      turn.paid = true;
    }
    if (lane.fresh.length === 0) this.wanting.delete(lane);
    if (lane.fresh.length + lane.going.length > 0) return;
    lane.queue.lanes.delete(userOf(turn));
    lane.queue.ready.delete(lane);
  }

  private wake(lane: Lane): void {
    lane.queue.ready.add(lane);
    this.changed.add(lane.queue);
  }
}

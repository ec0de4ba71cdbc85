import { Refusal, Room, type Identity, type PendingTurn } from '#contracts';
import type { Decision, Gate } from '../decision.js';
import { Conditions } from './conditions.js';
import { Lines } from './lines.js';
import { Pacing } from './pacing.js';
import { userOf, type Hold, type Stage, type Turn } from './turn.js';

/** The most that a capacity may be. A turn takes about 1.5 kB of a runtime's heap. */
export const MAX_TURNS = 2_000_000;

/**
 * Decides when each turn is offered to workers: first its key's line lets it through, then its user's pacing.
 * It follows from the turns in state alone, so a partition's next owner builds it anew.
 */
export class Dispatcher implements Gate {
  readonly lines = new Lines();
  readonly pacing = new Pacing();
  readonly turns = new Map<string, Turn>();
  /** How many turns each queue has. */
  readonly queues = new Map<string, number>();
  /** How many turns wait for a claim, by partition and tenant. */
  readonly unclaimed = new Map<number, Map<string, number>>();
  conditions = new Conditions();
  /** How many new roots each user has waiting. */
  private readonly waiting = new Map<string, number>();
  private readonly room: Room;
  private arrivals = 0;

  /** `capacity` is for one user's new roots, and `total` for all turns that wait for a claim, of which a user gets under half. */
  constructor(
    private readonly capacity: number,
    total = Math.max(2.5 * capacity, 250_000),
  ) {
    this.room = new Room(total);
  }

  hasOffered(turnId: string): boolean {
    return this.turns.get(turnId)?.stage === 'offered';
  }

  turnsIn(queue: string): number {
    return this.queues.get(queue) ?? 0;
  }

  holdOn(turnId: string): Hold | undefined {
    const { conditions } = this;
    const turn = this.turns.get(turnId);
    if (!turn || turn.stage === 'claimed') return undefined;
    if (turn.stage === 'held') return this.lines.holdOn(turn);
    if (turn.stage === 'aside') {
      const suspension = conditions.suspensionOf(turn);
      return suspension ? { by: 'suspension', ...suspension } : { by: 'agent' };
    }
    if (this.pacing.waitsForPermit(turn)) return { by: 'rate', user: turn.user, rates: conditions.ratesOf(turn) };
    return { by: 'slots', slots: conditions.slots(turn.queue) };
  }

  assertRoom(by: Identity): void {
    if ((this.waiting.get(userOf(by)) ?? 0) >= this.capacity) {
      const message = `User ${JSON.stringify(by.user)} has ${this.capacity} tasks that have not started, which is the limit`;
      throw new Refusal('channel_full', message);
    }
    if (!this.room.admits(by)) {
      const message = `User ${JSON.stringify(by.user)} has no share left of the ${this.room.size} turns that may wait on a runtime`;
      throw new Refusal('channel_full', message);
    }
  }

  follow(partition: number, { tasks, queued }: Pick<Decision, 'tasks' | 'queued'>): void {
    for (const { before, after } of tasks) {
      const turn = before?.turn && this.turns.get(before.turn.turn_id);
      if (!turn) continue;
      if (after.turn?.turn_id !== turn.turn_id || after.turn.queue !== turn.queue) this.remove(turn);
      else if (after.turn.claim && turn.stage !== 'claimed') this.claim(turn);
    }
    for (const pending of queued) this.add(partition, pending, 'aside');
  }

  /** Takes over all of a partition's turns. Those that the last owner offered are offered again. */
  restore(partition: number, turns: PendingTurn[], isClaimed: (turnId: string) => boolean): void {
    const claimed = turns.filter(({ turn_id }) => isClaimed(turn_id));
    const unclaimed = turns.filter(({ turn_id }) => !isClaimed(turn_id));
    for (const turn of claimed) this.add(partition, turn, 'claimed');
    for (const turn of unclaimed.sort((a, b) => a.queued_at - b.queued_at)) this.add(partition, turn, 'aside');
  }

  drop(partition: number): void {
    for (const turn of this.turns.values()) if (turn.partition === partition) this.remove(turn);
  }

  /** Sets aside the turns that are no longer allowed, and takes back those that are. */
  adopt(conditions: Conditions): void {
    const same = conditions.digest === this.conditions.digest;
    this.conditions = conditions;
    this.pacing.wakeAll();
    if (same) return;
    this.lines.reviewAll();
    for (const turn of this.turns.values()) {
      if (turn.stage === 'aside') this.enter(turn);
      else if (turn.stage !== 'claimed' && !conditions.allow(turn)) this.setAside(turn);
    }
  }

  /** The turns to offer, after all that has changed since the last call. */
  advance(): Turn[] {
    for (const turn of this.lines.advance(this.recall)) this.pacing.add(turn);
    return this.pacing.advance(this.conditions);
  }

  private readonly recall = (root: Turn): boolean => {
    if ((root.stage !== 'held' && root.stage !== 'paced') || !this.conditions.needsPermit(root)) return false;
    this.setAside(root);
    this.enter(root);
    return true;
  };

  private add(partition: number, pending: PendingTurn, stage: Stage): void {
    const turn: Turn = { partition, arrival: this.arrivals++, stage, ...pending };
    this.turns.set(turn.turn_id, turn);
    this.count(turn, 1);
    tally(this.queues, turn.queue, 1);
    if (stage === 'claimed') this.lines.add(turn);
    else this.enter(turn);
  }

  private enter(turn: Turn): void {
    if (!this.conditions.allow(turn)) return;
    turn.stage = 'held';
    this.lines.add(turn);
  }

  private claim(turn: Turn): void {
    this.count(turn, -1);
    this.pacing.remove(turn);
    turn.stage = 'claimed';
  }

  private setAside(turn: Turn): void {
    this.pacing.remove(turn);
    this.lines.remove(turn);
    turn.stage = 'aside';
  }

  private remove(turn: Turn): void {
    this.count(turn, -1);
    if (turn.stage !== 'aside') this.setAside(turn);
    this.turns.delete(turn.turn_id);
    tally(this.queues, turn.queue, -1);
  }

  private count(turn: Turn, by: number): void {
    if (turn.stage === 'claimed') return;
    this.room.count(turn, by);
    if (turn.paced) tally(this.waiting, userOf(turn), by);
    const tenants = this.unclaimed.get(turn.partition) ?? new Map<string, number>();
    this.unclaimed.set(turn.partition, tenants);
    tally(tenants, turn.tenant, by);
  }
}

function tally(counts: Map<string, number>, key: string, by: number): void {
  const count = (counts.get(key) ?? 0) + by;
  if (count > 0) counts.set(key, count);
  else counts.delete(key);
}

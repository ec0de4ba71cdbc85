import { tokenIn } from '../keys.js';
import { Timer } from '../timing.js';
import type { Arrival, Sink } from './feed.js';
import { Lane } from './lane.js';
import { cursorOf, type Mark, type Place } from './place.js';

export interface LaneEvents {
  /** Works through a lane, and resolves when it has nothing that it may do. */
  drive: (lane: Lane, done: () => void) => void;
  isOurs: (arrival: Arrival) => boolean;
  onChange: () => void;
}

const MAX_LANES = 20_000;
/** Beyond this many, keys are not hot but the consumer is overloaded, and a full window is the right answer. */
const MAX_CATCHING_UP = 64;
/** A lane parks when its share of the window, times the age of its oldest message, exceeds this. */
const HOGGING_MILLIS = 20;

/** A partition's window, divided by key. */
export class Lanes implements Sink {
  delivered: number;
  load = 0;
  private readonly all = new Map<string, Lane>();
  private readonly awake = new Set<Lane>();
  private readonly crowded = new Timer(() => this.parkHogs());

  constructor(
    place: Place,
    readonly window: number,
    private readonly events: LaneEvents,
  ) {
    this.delivered = place.delivered;
    for (const [token, [, waiting, until, failures]] of place.marks) {
      const lane = this.lane(token);
      Object.assign(lane, { cursor: cursorOf(place, token), skipped: place.delivered, waiting, failures });
      if (until > 0) lane.suspend(until, () => this.wake(lane));
    }
  }

  get room(): number {
    return Math.min(this.window - this.load, MAX_LANES - this.all.size);
  }

  get place(): Place {
    const marks = new Map<string, Mark>();
    for (const [token, lane] of this.all) marks.set(token, lane.mark);
    return { delivered: this.delivered, marks };
  }

  each(): Iterable<Lane> {
    return this.all.values();
  }

  accept(arrival: Arrival): void {
    this.delivered = arrival.seq;
    if (!this.events.isOurs(arrival)) {
      this.events.onChange();
      return;
    }
    const lane = this.lane(tokenIn(arrival.subject));
    lane.add(arrival);
    this.watchCrowding();
    this.wake(lane);
  }

  /** Suspends a key until a time, or with 0 resumes it. */
  suspend(token: string, until: number): void {
    const lane = this.lane(token);
    lane.suspend(until, () => this.wake(lane));
    this.events.onChange();
  }

  wakeAll(): void {
    for (const lane of this.all.values()) this.wake(lane);
  }

  forgetTimers(): void {
    this.crowded.cancel();
    for (const lane of this.all.values()) lane.forgetTimer();
  }

  private lane(token: string): Lane {
    let lane = this.all.get(token);
    if (!lane) this.all.set(token, (lane = new Lane(token, this)));
    return lane;
  }

  private wake(lane: Lane): void {
    this.events.onChange();
    if (lane.suspended || this.awake.has(lane)) return;
    this.awake.add(lane);
    this.events.drive(lane, () => {
      this.awake.delete(lane);
      if (lane.behind || lane.suspended) return;
      this.all.delete(lane.token);
      this.events.onChange();
    });
  }

  /** While the window has room, a slow key is in nobody's way, and parking would only slow it further. */
  private watchCrowding(): void {
    if (this.load > this.window / 2) this.crowded.within(HOGGING_MILLIS / 2);
  }

  private parkHogs(): void {
    const now = performance.now();
    const awake = [...this.awake];
    const hogs = awake.filter((lane) => (lane.load / this.window) * lane.hoggingFor(now) > HOGGING_MILLIS);
    const allowed = Math.max(MAX_CATCHING_UP - awake.filter((lane) => lane.parked).length, 0);
    for (const lane of hogs.slice(0, allowed)) {
      lane.park();
      this.events.onChange();
    }
    this.watchCrowding();
  }
}

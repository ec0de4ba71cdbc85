import type { Arrival } from './feed.js';
import type { Mark } from './place.js';

/** A large message takes several places in the window, which so bounds memory too. */
const BYTES_PER_PLACE = 32_768;
const LONGEST_TIMER = 2 ** 31 - 1;

const weightOf = ({ data }: Arrival): number => 1 + Math.floor(data.length / BYTES_PER_PLACE);

/** One key that has something to do, or is suspended. An idle key has no lane. */
export class Lane {
  /** All of the key's messages up to this sequence are consumed. */
  cursor = 0;
  /** The highest sequence that passed while it was parked. */
  skipped = 0;
  waiting = 0;
  /** Of its oldest message. */
  failures = 0;
  running = false;
  /** How much of the window it takes. */
  load = 0;
  private until = 0;
  private timer?: NodeJS.Timeout;
  private held: { arrival: Arrival; at: number }[] = [];

  constructor(
    readonly token: string,
    private readonly window: { load: number },
  ) {}

  /** A parked lane holds nothing, and reads its messages from the stream. */
  get parked(): boolean {
    return this.cursor < this.skipped;
  }

  get behind(): boolean {
    return this.held.length > 0 || this.parked;
  }

  get suspended(): boolean {
    return this.until > 0;
  }

  get suspendedUntil(): number {
    return this.until;
  }

  get head(): Arrival | undefined {
    return this.held[0]?.arrival;
  }

  get mark(): Mark {
    return [this.cursor, this.behind ? Math.max(this.waiting, 1) : 0, this.until, this.failures];
  }

  /** How long its oldest message has been in the window, if parking it would let others by. */
  hoggingFor(now: number): number {
    return this.running || this.held.length > 1 ? now - (this.held[0]?.at ?? now) : 0;
  }

  add(arrival: Arrival): void {
    if (!this.behind) [this.cursor, this.waiting] = [arrival.seq - 1, 0];
    this.waiting += 1;
    if (this.parked || this.suspended) {
      this.skipped = arrival.seq;
    } else {
      this.held.push({ arrival, at: performance.now() });
      this.weigh(weightOf(arrival));
    }
  }

  pass(arrival: Arrival): void {
    this.cursor = arrival.seq;
    this.waiting -= 1;
    this.failures = 0;
    if (this.head !== arrival) return;
    this.held.shift();
    this.weigh(-weightOf(arrival));
  }

  park(): void {
    this.skipped = this.held.at(-1)?.arrival.seq ?? this.skipped;
    this.held = [];
    this.weigh(-this.load);
  }

  /** Suspends it until a time, or with 0 resumes it. */
  suspend(until: number, onEnd: () => void): void {
    this.forgetTimer();
    this.until = until;
    if (!this.suspended) {
      onEnd();
      return;
    }
    this.park();
    const check = (): void => this.suspend(until > Date.now() ? until : 0, onEnd);
    this.timer = setTimeout(check, Math.min(Math.max(until - Date.now(), 1), LONGEST_TIMER)).unref();
  }

  forgetTimer(): void {
    clearTimeout(this.timer);
  }

  private weigh(change: number): void {
    this.load += change;
    this.window.load += change;
  }
}

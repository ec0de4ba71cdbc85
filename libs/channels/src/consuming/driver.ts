import type { ChannelClass } from '../channel-class.js';
import { ChannelError } from '../error.js';
import { bury } from '../operating/dead-letters.js';
import { isLossy } from '../settings.js';
import type { Slots } from '../slots.js';
import { overdueTurn, pause } from '../timing.js';
import { AUDIENCE, type Arrival } from './feed.js';
import type { Lane } from './lane.js';
import type { Holder } from './place-log.js';

interface Attempt {
  attempt: number;
  epoch: number;
  suspendUntil: (time: number) => void;
}

/** What an owner does with its messages. */
export interface Work {
  /** Shared by all of a consumer's partitions. Lanes queue for them message by message, and so are served in turn. */
  slots: Slots;
  window: number;
  handle: (arrival: Arrival, attempt: Attempt) => unknown;
  /** The wait before the next attempt, or nothing to give the message up. */
  retryIn: (error: unknown, failures: number) => number | undefined;
  onGivenUp: (arrival: Arrival, error: unknown) => void;
  onError: (error: unknown) => void;
}

export interface Owner {
  holder: Holder;
  signal: AbortSignal;
  mayStart: () => boolean;
  suspend: (token: string, until: number) => void;
  onChange: () => void;
}

const AFTER_FAULT = 250;

/** Runs each lane's messages through the handler, one after another. */
export class Driver {
  private running = 0;
  private onIdle?: () => void;

  constructor(
    private readonly of: ChannelClass,
    private readonly work: Work,
    private readonly owner: Owner,
  ) {}

  isOurs({ header }: Arrival): boolean {
    const audience = header?.get(AUDIENCE);
    return !audience || audience === this.owner.holder.group;
  }

  /** `done` is called in the same breath as the last look at the lane, so that no message can slip between them. */
  async drive(lane: Lane, done: () => void): Promise<void> {
    const { slots, onError } = this.work;
    while (this.isReady(lane)) {
      await slots.take();
      let faulty = false;
      try {
        await this.step(lane);
      } catch (error) {
        faulty = true;
        onError(error);
      }
      slots.give();
      this.owner.onChange();
      if (faulty) await pause(AFTER_FAULT, this.owner.signal);
    }
    done();
  }

  /** Resolves once no handler runs. */
  async idle(): Promise<void> {
    if (this.running > 0) await new Promise<void>((resolve) => (this.onIdle = resolve));
  }

  private isReady(lane: Lane): boolean {
    return lane.behind && !lane.suspended && this.owner.mayStart();
  }

  private async step(lane: Lane): Promise<void> {
    const arrival = lane.head ?? (this.isReady(lane) ? await this.catchUp(lane) : undefined);
    for (let turn = overdueTurn(); turn; turn = overdueTurn()) await turn;
    if (!arrival || !this.isReady(lane)) return;
    this.running += 1;
    lane.running = true;
    try {
      await this.attempt(lane, arrival);
    } finally {
      lane.running = false;
      if (--this.running === 0) this.onIdle?.();
    }
  }

  /** Never goes past what the feed has skipped, as the feed will bring that itself. */
  private async catchUp(lane: Lane): Promise<Arrival | undefined> {
    const { skipped } = lane;
    const next = await this.of.messages.get(this.of.subject(this.owner.holder.partition, lane.token), lane.cursor + 1);
    if (next && next.seq <= skipped && this.isOurs(next)) return next;
    lane.cursor = Math.min(next?.seq ?? skipped, skipped);
    return undefined;
  }

  private async attempt(lane: Lane, arrival: Arrival): Promise<void> {
    const { holder } = this.owner;
    const call = { over: false, suspended: false };
    const suspendUntil = (time: number): void => {
      if (call.over) throw new ChannelError('closed', 'A message can suspend its key only while its handler runs');
      call.suspended = true;
      this.owner.suspend(lane.token, Math.max(time, lane.suspendedUntil));
    };
    try {
      await this.work.handle(arrival, { attempt: lane.failures + 1, epoch: holder.epoch, suspendUntil });
      if (call.suspended) return;
    } catch (error) {
      const wait = this.work.retryIn(error, ++lane.failures);
      if (wait !== undefined) {
        // Suspended, it takes no room in the window, however many keys are failing.
        suspendUntil(Date.now() + wait);
        return;
      }
      if (!isLossy(this.of.settings)) await bury(this.of, holder.group, arrival, error, lane.failures);
      this.work.onGivenUp(arrival, error);
    } finally {
      call.over = true;
    }
    lane.pass(arrival);
  }
}

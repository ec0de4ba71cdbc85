import type { Reading } from './api.js';
import type { ChannelClass } from './channel-class.js';
import { dataIn } from './payload.js';
import { Timer } from './timing.js';
import { Trail, type Found } from './trail.js';

const SOON = 20;
const LONGEST_WAIT = 10_000;

/** Replays a key and then follows it. It needs no consumer: a subscription only tells it when to look again. */
export class Reader<Data> implements AsyncIterableIterator<Reading<Data>> {
  private readonly readings = this.follow();
  private readonly alarm = new Timer(() => this.wake?.());
  private wake?: () => void;
  private hinted = false;
  private stopped = false;
  private release?: () => void;

  constructor(
    private readonly of: ChannelClass,
    private readonly token: string,
    private readonly after: string | undefined,
    private readonly signals: AbortSignal[],
    private readonly onFault: (error: unknown) => void,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Reading<Data>>> {
    return this.readings.next();
  }

  /** A generator's own `return` would wait for the next message. */
  return(): Promise<IteratorResult<Reading<Data>>> {
    this.stop();
    return this.readings.return(undefined);
  }

  private readonly stop = (): void => {
    this.stopped = true;
    this.release?.();
    this.release = undefined;
    this.wake?.();
  };

  private readonly hint = (): void => {
    this.hinted = true;
    this.wake?.();
  };

  private async *follow(): AsyncGenerator<Reading<Data>, undefined> {
    if (this.signals.some(({ aborted }) => aborted)) return;
    const trail = new Trail(this.of, this.token, this.after);
    const isStopped = (): boolean => this.stopped;
    this.listen();
    try {
      for (let wait = SOON * 8; !isStopped();) {
        // A hint can outrun its message into the store, so it is followed by looks at growing intervals.
        if (this.hinted) wait = SOON;
        this.hinted = false;
        const found = await this.look(trail);
        for (const item of found ?? []) {
          if (isStopped()) return;
          yield item.type === 'gap'
            ? item
            : { type: 'message', cursor: item.cursor, data: dataIn(item.payload) as Data };
        }
        if (found && !trail.atEnd) continue;
        await this.rest(wait);
        wait = Math.min(wait * 8, LONGEST_WAIT, this.of.settings.retention / 3);
      }
    } finally {
      this.stop();
    }
  }

  private async look(trail: Trail): Promise<Found[] | undefined> {
    try {
      if (!this.of.checked) await this.of.ensure();
      return await trail.look();
    } catch (error) {
      if (!this.stopped) this.onFault(error);
      await this.of.ensure().catch(() => undefined);
      return undefined;
    }
  }

  private async rest(millis: number): Promise<void> {
    if (this.hinted || this.stopped) return;
    this.alarm.within(millis);
    await new Promise<void>((resolve) => (this.wake = resolve));
    this.alarm.cancel();
  }

  private listen(): void {
    const { of, token, signals, hint, stop } = this;
    const subscription = of.nats.subscribe(of.subject(of.partitionOf(token), token), { callback: hint });
    const forget = of.link.onReconnect(hint);
    for (const signal of signals) signal.addEventListener('abort', stop);
    this.release = () => {
      subscription.unsubscribe();
      forget();
      for (const signal of signals) signal.removeEventListener('abort', stop);
    };
  }
}

import { setMaxListeners } from 'node:events';
import { Conflict } from '../broker/publisher.js';
import type { ChannelClass } from '../channel-class.js';
import { clearOrders, readOrders } from '../operating/orders.js';
import { keepRunning, serially, Timer } from '../timing.js';
import type { Claim } from './claim.js';
import { Driver, type Work } from './driver.js';
import { deleteConsumer, Feed } from './feed.js';
import { Lanes } from './lanes.js';
import { loadOf, type Load } from './load.js';
import { Lost, type PlaceLog } from './place-log.js';

export const CHECKPOINT_MILLIS = 50;
const RETRY_MILLIS = 250;
const LONGEST_RENEWAL = 5000;

/** One owner's hold on one partition, from its claim until it is handed over or lost. */
export class Tenure {
  /** Resolves once it is consuming, or has ended. */
  readonly started: Promise<void>;
  readonly ended: Promise<void>;
  private readonly ending = new AbortController();
  private readonly alarm = new Timer(() => void this.checkpoint().catch(this.report));
  private readonly log: PlaceLog;
  private readonly lanes: Lanes;
  private readonly driver: Driver;
  private readonly feed: Feed;
  /** No handler starts before the orders that waited for an owner are in effect. */
  private phase: 'opening' | 'serving' | 'releasing' | 'over' = 'opening';
  private dirty = false;
  /** Whether a lane has stopped for want of a lease. */
  private stalled = true;
  private ordersDue = 0;

  constructor(
    private readonly of: ChannelClass,
    { log, place }: Claim,
    private readonly work: Work,
  ) {
    const { signal } = this.ending;
    setMaxListeners(0, signal);
    const onChange = (): void => this.onChange();
    this.log = log;
    this.driver = new Driver(of, work, {
      holder: log.holder,
      signal,
      mayStart: () => this.mayStart(),
      suspend: (token, until) => this.lanes.suspend(token, until),
      onChange,
    });
    this.lanes = new Lanes(place, work.window, {
      drive: (lane, done) => void this.driver.drive(lane, done),
      isOurs: (arrival) => this.driver.isOurs(arrival),
      onChange,
    });
    this.feed = new Feed(of, log.holder, this.lanes);
    let onStart = (): void => undefined;
    this.started = new Promise((resolve) => (onStart = resolve));
    this.ended = this.serve(onStart).catch(this.report).finally(onStart);
  }

  /** Starts no more handlers, waits for those that run, and releases the partition. */
  end(): void {
    this.ending.abort();
  }

  async load(): Promise<Load> {
    return loadOf(this.of, this.log.holder.partition, this.lanes, await this.feed.undelivered());
  }

  private async serve(onStart: () => void): Promise<void> {
    const { of, log, ending } = this;
    const hints = of.nats.subscribe(of.newsSubject(log.holder.group, log.holder.partition), {
      callback: () => {
        this.ordersDue = 0;
        this.alarm.within(0);
      },
    });
    const read = async (): Promise<void> => {
      if (this.phase !== 'opening') log.doubt();
      await this.checkpoint();
      if (!ending.signal.aborted) await this.feed.run(ending.signal, onStart);
    };
    await keepRunning(read, ending.signal, this.report, 100);
    await this.driver.idle();
    hints.unsubscribe();
    if (this.phase !== 'over') this.phase = 'releasing';
    await this.checkpoint().catch(this.report);
    this.phase = 'over';
    this.alarm.cancel();
    this.lanes.forgetTimers();
    if (of.link.connected) await deleteConsumer(of, log.holder);
  }

  private readonly checkpoint = serially(async (): Promise<void> => {
    const { log, lanes, phase } = this;
    if (phase === 'over') return;
    const renewal = Math.min(log.holder.lease / 4, LONGEST_RENEWAL);
    try {
      if (phase === 'releasing') {
        this.phase = 'over';
        await log.save(lanes.place, 0);
        return;
      }
      const obeyed = log.leased && performance.now() >= this.ordersDue ? await this.obey(renewal) : undefined;
      this.dirty = false;
      await log.save(lanes.place);
      this.alarm.within(this.ordersDue === 0 ? 0 : renewal);
      if (obeyed !== undefined && this.phase === 'opening') this.phase = 'serving';
      if (this.stalled && this.mayStart()) {
        this.stalled = false;
        lanes.wakeAll();
      }
      if (obeyed) await clearOrders(this.of, log.holder, obeyed);
    } catch (error) {
      if (error instanceof Lost) this.lose();
      else this.alarm.within(error instanceof Conflict ? 0 : Math.min(renewal, RETRY_MILLIS));
      throw error;
    }
  });

  /** Resolves to the sequence of the last order, or 0. A hint may be lost, so it also looks now and then. */
  private async obey(again: number): Promise<number> {
    this.ordersDue = performance.now() + again;
    const orders = await readOrders(this.of, this.log.holder);
    for (const { token, until } of orders) this.lanes.suspend(token, until);
    return orders.at(-1)?.seq ?? 0;
  }

  private mayStart(): boolean {
    const may = this.phase === 'serving' && !this.ending.signal.aborted && this.log.leased;
    this.stalled ||= !may;
    return may;
  }

  private onChange(): void {
    this.feed.refill();
    if (this.dirty || this.phase === 'over') return;
    this.dirty = true;
    this.alarm.within(CHECKPOINT_MILLIS);
  }

  private lose(): void {
    this.phase = 'over';
    this.end();
  }

  /** To be replaced is no fault. */
  private readonly report = (error: unknown): void => {
    if (!(error instanceof Lost || error instanceof Conflict)) this.work.onError(error);
  };
}

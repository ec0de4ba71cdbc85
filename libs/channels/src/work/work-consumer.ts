import type { Msg, NatsConnection } from '@nats-io/transport-node';
import { Pulls } from './pulls.js';
import { keepRunning } from '../timing.js';
import { MAX_ACKS, type Ack, type Orders } from './work-queues.js';

export interface ConsumerOptions<Message> {
  /** Takes orders to whoever calls `WorkQueues.obey` for the queue. */
  relay: (orders: Orders) => Promise<unknown>;
  /** How many messages this consumer holds at once. */
  slots: number;
  /** How many more it should hold just now, as slots are about to come free. */
  ahead?: () => number;
  /** How many all consumers of the queue hold at once. */
  window: number;
  /** How long a dead consumer keeps its messages. */
  ackWait: number;
  /** How long an ack may wait for a pull to go with. It keeps its place in the window meanwhile. */
  ackDelay: number;
  /** Resolving acknowledges the message, and rejecting has it sent again. `vacate` frees its slot before that. */
  handle: (message: Message, vacate: () => void) => Promise<void>;
  onError: (error: unknown) => void;
}

/**
 * Acks are the backpressure: it asks for as many messages as it has slots free or about to be, and buffers none.
 * Messages come straight from the broker. Its pulls and acks go by a relay, so it needs no right to use JetStream.
 */
export class WorkConsumer<Message> {
  /** By the subject that acknowledges them, as are `acks`. */
  private readonly held = new Map<string, Promise<void>>();
  private readonly acks = new Map<string, Ack>();
  private readonly stopping = new AbortController();
  private readonly keepAlive: NodeJS.Timeout;
  private readonly running: Promise<void>;
  private used = 0;
  private pulls?: Pulls;
  private scheduled = false;
  private waiting?: NodeJS.Timeout;

  constructor(
    private readonly nats: NatsConnection,
    private readonly options: ConsumerOptions<Message>,
  ) {
    this.keepAlive = setInterval(() => {
      for (const subject of this.held.keys()) this.acks.set(subject, 'working');
      this.schedule();
    }, options.ackWait / 3);
    this.running = keepRunning(() => this.attach(), this.stopping.signal, options.onError);
  }

  /** Takes no more messages, and resolves when those in hand are done. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.reset();
    await Promise.all([this.running, ...this.held.values()]);
    clearInterval(this.keepAlive);
    await this.send();
  }

  /** Drops its open pulls and starts afresh, as the broker forgets them when the connection breaks. */
  reset(): void {
    this.pulls?.drop();
  }

  private async attach(): Promise<void> {
    const { nats, options } = this;
    await options.relay({ window: options.window, acks: [] });
    if (this.stopping.signal.aborted) return;
    const pulls: Pulls = new Pulls(nats, (message) => this.hear(pulls, message));
    this.pulls = pulls;
    this.schedule();
    const error = await pulls.dropped;
    this.pulls = undefined;
    if (error) options.onError(error);
    // What is already on its way is handed back, or it would wait for its ack to be overdue.
    await pulls.drain();
  }

  private hear(pulls: Pulls, message: Msg): void {
    if (message.reply) {
      if (pulls !== this.pulls || this.stopping.signal.aborted || this.isFull) this.acks.set(message.reply, 'back');
      else this.held.set(message.reply, this.take(message.reply, message).catch(this.options.onError));
    }
    this.schedule();
  }

  private async take(subject: string, message: Msg): Promise<void> {
    let slots = 1;
    const vacate = (): void => {
      this.used -= slots;
      slots = 0;
      this.schedule();
    };
    this.used += 1;
    try {
      // After `hear` has noted it as held, whatever happens.
      await Promise.resolve().then(() => this.options.handle(message.json(), vacate));
      this.acks.set(subject, 'done');
    } catch (error) {
      this.acks.set(subject, 'later');
      throw error;
    } finally {
      this.held.delete(subject);
      vacate();
    }
  }

  /** The acks and the free slots of one turn of the event loop share a request. */
  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      if (this.isUrgent) void this.send();
      else if (this.acks.size > 0) this.waiting ??= setTimeout(() => void this.send(), this.options.ackDelay);
    });
  }

  private get ahead(): number {
    return this.options.ahead?.() ?? 0;
  }

  /** A pull stays open after the reason to be ahead has gone. */
  private get isFull(): boolean {
    return this.used >= this.options.slots && this.ahead === 0;
  }

  private get unasked(): number {
    return this.pulls ? this.options.slots + this.ahead - this.used - this.pulls.asked : 0;
  }

  /** While more is asked for than is free, a pull can wait. */
  private get isUrgent(): boolean {
    return this.unasked > (this.pulls?.asked ?? 0) || (this.acks.size > 0 && this.options.ackDelay === 0);
  }

  private async send(): Promise<void> {
    const { pulls, options, unasked: batch } = this;
    clearTimeout(this.waiting);
    this.waiting = undefined;
    if (this.acks.size === 0 && batch <= 0) return;
    const acks = [...this.acks].slice(0, MAX_ACKS);
    for (const [subject] of acks) this.acks.delete(subject);
    const pull = batch > 0 ? pulls?.add(batch) : undefined;
    try {
      await options.relay({ acks, pull });
      if (this.acks.size > 0) this.schedule();
    } catch (error) {
      for (const [subject, ack] of acks) if (ack !== 'working') this.acks.set(subject, ack);
      if (pull) pulls?.drop(error);
      else options.onError(error);
    }
  }
}

import type { Msg, NatsConnection } from '@nats-io/transport-node';
import { replySubject } from './broker/link.js';
import { keepRunning } from './timing.js';
import { MAX_ACKS, PULL_EXPIRES, type Ack, type Orders } from './work-queues.js';

export interface ConsumerOptions<Message> {
  /** Takes orders to whoever calls `WorkQueues.obey` for the queue. */
  relay: (orders: Orders) => Promise<unknown>;
  /** How many messages this consumer holds at once. */
  slots: number;
  /** How many all consumers of the queue hold at once. */
  window: number;
  /** How long a dead consumer keeps its messages. */
  ackWait: number;
  /** Resolving acknowledges the message, and rejecting has it sent again. `vacate` frees its slot before that. */
  handle: (message: Message, vacate: () => void) => Promise<void>;
  onError: (error: unknown) => void;
}

const EXPIRED = 408;

/** One subscription's pulls. Once any of them may have been lost, all are dropped. */
interface Attachment {
  reply: string;
  /** Messages that were pulled and have not come. */
  asked: number;
  /** Goes off when the last pull should have expired. */
  silence: NodeJS.Timeout;
  detach: (error?: unknown) => void;
}

/**
 * Acks are the backpressure: it asks for as many messages as it has free slots, and holds none in a buffer.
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
  private attached?: Attachment;
  private scheduled = false;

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
    this.attached?.detach();
  }

  private async attach(): Promise<void> {
    const { nats, options } = this;
    await options.relay({ window: options.window, acks: [] });
    if (this.stopping.signal.aborted) return;
    let detach: Attachment['detach'] = () => undefined;
    const detached = new Promise((resolve) => (detach = resolve));
    const silence = setTimeout(() => attached.asked > 0 && detach(), PULL_EXPIRES + 2000);
    const attached: Attachment = { reply: replySubject(nats), asked: 0, silence, detach };
    const subscription = nats.subscribe(attached.reply, {
      callback: (error, message) => (error ? detach(error) : this.hear(attached, message)),
    });
    this.attached = attached;
    this.schedule();
    const error = await detached;
    this.attached = undefined;
    clearTimeout(silence);
    if (error) options.onError(error);
    // What is already on its way is handed back, or it would wait for its ack to be overdue.
    await subscription.drain();
  }

  private hear(attached: Attachment, message: Msg): void {
    if (message.reply) {
      attached.asked -= 1;
      if (attached !== this.attached || this.stopping.signal.aborted) this.acks.set(message.reply, 'back');
      else this.held.set(message.reply, this.take(message.reply, message).catch(this.options.onError));
    } else {
      // A pull that expires says how much of it is left. Any other status is the end of the broker's consumer.
      const left = message.headers?.code === EXPIRED && Number(message.headers.get('Nats-Pending-Messages'));
      if (left) attached.asked -= left;
      else attached.detach();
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
      void this.send();
    });
  }

  private async send(): Promise<void> {
    const { attached, options } = this;
    const batch = attached ? options.slots - this.used - attached.asked : 0;
    // While more is asked for than is free, the pull can wait for an ack to go with.
    if (this.acks.size === 0 && batch <= (attached?.asked ?? 0)) return;
    const acks = [...this.acks].slice(0, MAX_ACKS);
    for (const [subject] of acks) this.acks.delete(subject);
    const pull = attached && batch > 0 ? { batch, reply: attached.reply } : undefined;
    if (attached && pull) {
      attached.asked += batch;
      attached.silence.refresh();
    }
    try {
      await options.relay({ acks, pull });
      if (this.acks.size > 0) this.schedule();
    } catch (error) {
      for (const [subject, ack] of acks) if (ack !== 'working') this.acks.set(subject, ack);
      if (attached && pull) attached.detach(error);
      else options.onError(error);
    }
  }
}

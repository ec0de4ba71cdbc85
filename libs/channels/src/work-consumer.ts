import { AckPolicy, type Consumer, type ConsumerMessages, type JsMsg } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { hasCode, type Stream } from './stream.js';
import { keepRunning } from './timing.js';

export interface ConsumerOptions<Message> {
  queue: string;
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

const PULL_EXPIRES = 5000;
const CONSUMER_EXISTS = 10148;

/** Acks are the backpressure: it asks for as many messages as it has free slots, and holds none in a buffer. */
export class WorkConsumer<Message> {
  private readonly held = new Map<JsMsg, Promise<void>>();
  private readonly pulls = new Set<ConsumerMessages>();
  private readonly stopping = new AbortController();
  private readonly keepAlive: NodeJS.Timeout;
  /** Slots that are neither in use nor promised to a pull. */
  private free: number;
  private attached?: { consumer: Consumer; detach: (error?: unknown) => void };
  private refilling = false;

  constructor(
    private readonly stream: Stream,
    private readonly options: ConsumerOptions<Message>,
  ) {
    this.free = options.slots;
    this.keepAlive = setInterval(() => {
      for (const message of this.held.keys()) message.working();
    }, options.ackWait / 3);
    void keepRunning(() => this.attach(), this.stopping.signal, options.onError);
  }

  /** Takes no more messages, and resolves when those in hand are done. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.reset();
    await Promise.all(this.held.values());
    clearInterval(this.keepAlive);
  }

  /** Drops its open pulls and starts afresh, as the broker forgets them when the connection breaks. */
  reset(): void {
    this.attached?.detach();
  }

  private async attach(): Promise<void> {
    const { queue, window, ackWait } = this.options;
    const { name, prefix, client, manager } = this.stream;
    const { consumers } = await manager;
    const limits = { ack_wait: nanos(ackWait), max_ack_pending: window };
    const fixed = { filter_subject: `${prefix}.${queue}`, ack_policy: AckPolicy.Explicit, max_waiting: 100_000 };
    const info = await consumers.add(name, { durable_name: queue, ...fixed, ...limits }).catch((error: unknown) => {
      if (!hasCode(error, CONSUMER_EXISTS)) throw error;
      return consumers.update(name, queue, limits);
    });
    if (this.stopping.signal.aborted) return;
    const error = await new Promise((detach) => {
      this.attached = { consumer: client.consumers.getConsumerFromInfo(info), detach };
      this.release(0);
    });
    this.attached = undefined;
    for (const pull of this.pulls) pull.stop();
    if (error) this.options.onError(error);
  }

  /** Slots that come free in one turn of the event loop share a pull. */
  private release(slots: number): void {
    this.free += slots;
    if (this.refilling) return;
    this.refilling = true;
    setImmediate(() => {
      this.refilling = false;
      if (this.attached && this.free > 0) this.pull(this.attached.consumer).catch(this.attached.detach);
    });
  }

  private async pull(consumer: Consumer): Promise<void> {
    let asked = this.free;
    this.free = 0;
    let messages: ConsumerMessages | undefined;
    try {
      messages = await consumer.fetch({ max_messages: asked, expires: PULL_EXPIRES });
      this.pulls.add(messages);
      for await (const message of messages) {
        asked -= 1;
        if (this.stopping.signal.aborted) message.nak();
        else this.held.set(message, this.take(message).catch(this.options.onError));
      }
    } finally {
      if (messages) this.pulls.delete(messages);
      // Load leaves many small pulls. Those that expire wait for the last, or an idle queue would renew each for ever.
      if (asked > 0 && this.pulls.size > 0) this.free += asked;
      else this.release(asked);
    }
  }

  private async take(message: JsMsg): Promise<void> {
    let slots = 1;
    const vacate = (): void => {
      this.release(slots);
      slots = 0;
    };
    try {
      await this.options.handle(message.json(), vacate);
      message.ack();
    } catch (error) {
      message.nak(1000);
      throw error;
    } finally {
      this.held.delete(message);
      vacate();
    }
  }
}

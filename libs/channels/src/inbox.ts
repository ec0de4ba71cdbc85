import { AckPolicy, DiscardPolicy, RetentionPolicy, type JsMsg } from '@nats-io/jetstream';
import { nanos, type NatsConnection } from '@nats-io/transport-node';
import { ifMissing, keepRunning, Stream, type StreamName } from './stream.js';

const MAX_MESSAGES = 1_000_000;
/** How many messages a partition's owner holds unacknowledged. */
const WINDOW = 256;
const ACK_WAIT = 60_000;

export interface Ownership {
  partition: number;
  epoch: number;
  signal: AbortSignal;
  /** Is called in the stream's order. Resolving acknowledges the message, and rejecting has it sent again. */
  handle: (message: unknown, subject: string) => Promise<void>;
  onError: (error: unknown) => void;
}

/**
 * Keyed channels in partitions, each read by one owner. Delivery is at least once. A message leaves the stream when
 * it is acknowledged, so the stream itself is the cursor, and a new owner starts at the oldest one not yet done.
 */
export class Inbox {
  private readonly stream: Stream;

  /** A `*` in the prefix stands for the sender. */
  constructor(nats: NatsConnection, name: StreamName) {
    this.stream = new Stream(nats, name);
  }

  ensure(): Promise<void> {
    return this.stream.ensure({
      retention: RetentionPolicy.Workqueue,
      discard: DiscardPolicy.New,
      max_msgs: MAX_MESSAGES,
    });
  }

  /** `key` must be a subject token. */
  send(sender: string, partition: number, key: string, message: unknown): Promise<void> {
    return this.stream.publish(`${this.stream.prefix.replace('*', sender)}.${partition}.${key}`, message);
  }

  /** Reads a partition until the signal aborts. */
  own(ownership: Ownership): Promise<void> {
    return keepRunning(() => this.read(ownership), ownership.signal, ownership.onError);
  }

  private async read({ partition, epoch, signal, handle, onError }: Ownership): Promise<void> {
    const { name: stream, prefix, client, manager } = this.stream;
    const { consumers } = await manager;
    await this.ensure();
    // Deleting the old consumer cuts off a stalled owner, and frees what it had not acknowledged.
    for await (const { name } of consumers.list(stream)) {
      if (name.startsWith(`${partition}-`) && !signal.aborted) await consumers.delete(stream, name).catch(ifMissing);
    }
    if (signal.aborted) return;
    const info = await consumers.add(stream, {
      durable_name: `${partition}-${epoch}`,
      filter_subject: `${prefix}.${partition}.*`,
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ACK_WAIT),
      max_ack_pending: WINDOW,
    });

    const take = async (message: JsMsg): Promise<void> => {
      try {
        await handle(message.json(), message.subject);
      } catch (error) {
        message.nak(1000);
        throw error;
      }
      message.ack();
    };
    const messages = await client.consumers.getConsumerFromInfo(info).consume({
      max_messages: WINDOW,
      expires: 10_000,
      abort_on_missing_resource: true,
      callback: (message) => void take(message).catch(onError),
    });
    const stop = (): void => messages.stop();
    signal.addEventListener('abort', stop);
    if (signal.aborted as boolean) stop();
    await messages.closed();
    signal.removeEventListener('abort', stop);
  }
}

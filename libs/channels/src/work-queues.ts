import { DiscardPolicy, RetentionPolicy } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { ifMissing, Stream, type StreamName } from './stream.js';
import { WorkConsumer, type ConsumerOptions } from './work-consumer.js';

const MAX_MESSAGES = 10_000_000;

/** Queues whose consumers compete for messages. Delivery is at least once. A queue's name must be a subject token. */
export class WorkQueues<Message> {
  private readonly stream: Stream;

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

  send(queue: string, message: Message): Promise<void> {
    return this.stream.publish(`${this.stream.prefix}.${queue}`, message);
  }

  /** The message that is next in line. Whatever was sent before it has been delivered, or is lost. */
  async peek(queue: string): Promise<Message | undefined> {
    const { name, prefix, manager } = this.stream;
    const consumer = await (await manager).consumers.info(name, queue).catch(ifMissing);
    return (await this.stream.next(`${prefix}.${queue}`, (consumer?.delivered.stream_seq ?? 0) + 1))?.json();
  }

  consume(options: ConsumerOptions<Message>): WorkConsumer<Message> {
    return new WorkConsumer(this.stream, options);
  }
}

import { AckPolicy, DiscardPolicy, RetentionPolicy } from '@nats-io/jetstream';
import { nanos, type NatsConnection } from '@nats-io/transport-node';
import { writeNow } from '../broker/coalesce.js';
import { ChannelError } from '../error.js';
import { hasCode, ifMissing, Stream, type StreamName } from '../stream.js';

const MAX_MESSAGES = 10_000_000;
const CONSUMER_EXISTS = 10148;
export const PULL_EXPIRES = 5000;
/** So many fit one message. */
export const MAX_ACKS = 2000;

const ACK_BODIES = { done: '+ACK', working: '+WPI', back: '-NAK', later: `-NAK {"delay":${nanos(1000)}}` };
export type Ack = keyof typeof ACK_BODIES;
export const ACKS = Object.keys(ACK_BODIES) as Ack[];

/** Finds the stream and the consumer. Newer brokers may put a domain and an account before them. */
const ACK_SUBJECT = /^\$JS\.ACK\.(?:[\w-]+\.[\w-]+\.)??(\w+\.\w+)(?:\.\d+){5}(?:\.\w+)?$/;

/** What a `WorkConsumer` wants of the broker. */
export interface Orders {
  /** Creates the queue's consumer, or changes it, so that it has this many messages out at most. */
  window?: number;
  acks: [subject: string, ack: Ack][];
  pull?: { batch: number; reply: string };
}

/** Queues whose consumers compete for messages. Delivery is at least once. A queue's name must be a subject token. */
export class WorkQueues<Message> {
  private readonly stream: Stream;

  constructor(nats: NatsConnection, name: StreamName) {
    this.stream = new Stream(nats, name);
  }

  ensure(replicas?: number): Promise<void> {
    return this.stream.ensure({
      num_replicas: replicas,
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

  /** Acts for a consumer of one queue, and on no other. Its caller answers for where `pull.reply` leads. */
  async obey(queue: string, { window, acks, pull }: Orders, ackWait: number): Promise<void> {
    const { name, nats } = this.stream;
    const consumer = `${name}.${queue}`;
    if (acks.some(([subject]) => ACK_SUBJECT.exec(subject)?.[1] !== consumer)) {
      throw new ChannelError('invalid_option', 'An ack is for a message of another queue');
    }
    if (window !== undefined) await this.open(queue, { ack_wait: nanos(ackWait), max_ack_pending: window });
    for (const [subject, ack] of acks) nats.publish(subject, ACK_BODIES[ack]);
    if (!pull) return;
    const request = JSON.stringify({ batch: pull.batch, expires: nanos(PULL_EXPIRES) });
    nats.publish(`$JS.API.CONSUMER.MSG.NEXT.${consumer}`, request, { reply: pull.reply });
    // A slot is idle until its work comes.
    writeNow(nats);
  }

  private async open(queue: string, limits: { ack_wait: number; max_ack_pending: number }): Promise<void> {
    const { name, prefix, manager } = this.stream;
    const { consumers } = await manager;
    const fixed = { filter_subject: `${prefix}.${queue}`, ack_policy: AckPolicy.Explicit, max_waiting: 100_000 };
    await consumers.add(name, { durable_name: queue, ...fixed, ...limits }).catch((error: unknown) => {
      if (!hasCode(error, CONSUMER_EXISTS)) throw error;
      return consumers.update(name, queue, limits);
    });
  }
}

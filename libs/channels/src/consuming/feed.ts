import { AckPolicy, DeliverPolicy, type ConsumerConfig } from '@nats-io/jetstream';
import { nanos, type Msg, type MsgHdrs } from '@nats-io/transport-node';
import { replySubject } from '../broker/link.js';
import type { ChannelClass } from '../channel-class.js';
import { ifMissing } from '../stream.js';
import type { Holder } from './place-log.js';

/** Marks a replayed dead letter with the one group that it is for. */
export const AUDIENCE = 'Channel-Group';

export interface Arrival {
  subject: string;
  seq: number;
  data: Uint8Array;
  header?: MsgHdrs;
}

export interface Sink {
  readonly delivered: number;
  readonly window: number;
  /** How many more messages it can hold. */
  readonly room: number;
  accept: (arrival: Arrival) => void;
}

type Reader = Pick<Holder, 'group' | 'partition' | 'epoch'>;

const PULL_EXPIRES = 5000;
const PULL_BYTES = 2 ** 21;

const nameOf = ({ group, partition, epoch }: Reader): string => `${group}-${partition}-${epoch}`;

export async function deleteConsumer({ messages }: ChannelClass, reader: Reader): Promise<void> {
  await (await messages.manager).consumers.delete(messages.name, nameOf(reader)).catch(ifMissing);
}

/** A consumer that stores nothing and wants no acknowledgements. The broker drops it if it is abandoned. */
export const passingConsumer = (filter_subject: string, after: number): Partial<ConsumerConfig> => ({
  filter_subject,
  deliver_policy: DeliverPolicy.StartSequence,
  opt_start_seq: after + 1,
  ack_policy: AckPolicy.None,
  mem_storage: true,
  num_replicas: 1,
  inactive_threshold: nanos(30_000),
});

/** Brings a partition's messages to its owner in order, while there is room for them. The checkpoint is the ack. */
export class Feed {
  /** Messages that were pulled and have not come. */
  private asked = 0;
  private pull?: (batch: number) => void;
  private started = false;

  constructor(
    private readonly of: ChannelClass,
    private readonly reader: Reader,
    private readonly sink: Sink,
  ) {}

  async undelivered(): Promise<number> {
    const { name, manager } = this.of.messages;
    return (await (await manager).consumers.info(name, nameOf(this.reader))).num_pending;
  }

  refill(): void {
    const batch = this.sink.room - this.asked;
    if (batch >= (this.asked > 0 ? this.sink.window / 2 : 1)) this.pull?.(batch);
  }

  /** Reads on from the sink's place, until the signal aborts or a message may have been missed. */
  async run(signal: AbortSignal, onStart: () => void): Promise<void> {
    const { of, reader, sink } = this;
    const { breaks } = of.link;
    const name = nameOf(reader);
    if (this.started) await deleteConsumer(of, reader);
    this.started = true;
    const config = { name, ...passingConsumer(of.subject(reader.partition), sink.delivered) };
    await (await of.messages.manager).consumers.add(of.messages.name, config);
    onStart();
    if (!signal.aborted && breaks === of.link.breaks) await this.read(name, signal);
  }

  private read(name: string, signal: AbortSignal): Promise<void> {
    const { nats, link, messages } = this.of;
    const reply = replySubject(nats);
    const max_bytes = Math.max(PULL_BYTES, 2 * (nats.info?.max_payload ?? 0));
    return new Promise((resolve) => {
      let count = 0;
      const hear = (message: Msg): void => {
        if (message.reply) {
          const [seq, number] = sequencesIn(message.reply);
          if (number !== ++count) {
            end();
            return;
          }
          this.asked -= 1;
          this.sink.accept({ subject: message.subject, seq, data: message.data, header: message.headers });
        } else {
          // A pull that ends in the ordinary way says how much of it is left. Any other status ends the consumer.
          const left = message.headers?.get('Nats-Pending-Messages');
          if (!left) {
            end();
            return;
          }
          this.asked -= Number(left);
        }
        this.refill();
      };
      const subscription = nats.subscribe(reply, { callback: (error, message) => (error ? end() : hear(message)) });
      const silence = setTimeout(() => this.asked > 0 && end(), PULL_EXPIRES + 2000).unref();
      const end = (): void => {
        this.pull = undefined;
        clearTimeout(silence);
        subscription.unsubscribe();
        signal.removeEventListener('abort', end);
        forget();
        resolve();
      };
      const forget = link.onReconnect(end);
      signal.addEventListener('abort', end);
      this.asked = 0;
      this.pull = (batch) => {
        if (nats.isClosed()) {
          end();
          return;
        }
        this.asked += batch;
        silence.refresh();
        const request = JSON.stringify({ batch, max_bytes, expires: nanos(PULL_EXPIRES) });
        nats.publish(`$JS.API.CONSUMER.MSG.NEXT.${messages.name}.${name}`, request, { reply });
      };
      this.refill();
    });
  }
}

/** A delivery's sequences in the stream and in the consumer. Newer brokers put a domain and an account before them. */
function sequencesIn(ackSubject: string): [number, number] {
  const tokens = ackSubject.split('.');
  const at = tokens.length === 9 ? 5 : 7;
  return [Number(tokens[at]), Number(tokens[at + 1])];
}

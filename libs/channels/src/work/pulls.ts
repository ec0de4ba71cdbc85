import type { Msg, NatsConnection, Subscription } from '@nats-io/transport-node';
import { replySubject } from '../broker/link.js';
import { PULL_EXPIRES, type Orders } from './work-queues.js';

const EXPIRED = 408;
/** By then a pull has been filled or has expired, or else it was lost. */
const OVERDUE = PULL_EXPIRES + 2000;
const SHIFT = OVERDUE + 500;

interface Side {
  reply: string;
  /** Messages that were pulled and have not come. */
  asked: number;
  /** Goes off when its last pull is overdue. */
  silence: NodeJS.Timeout;
  subscription: Subscription;
}

/**
 * A consumer's open pulls. Once any of them may have been lost, all are dropped. A message does not say which pull it
 * fills, so steady work would hide a lost one. Hence two subscriptions take turns, and the one that rests is checked.
 */
export class Pulls {
  drop: (error?: unknown) => void = () => undefined;
  readonly dropped = new Promise((resolve) => (this.drop = resolve));
  private readonly sides: [Side, Side];

  constructor(
    private readonly nats: NatsConnection,
    private readonly hear: (message: Msg) => void,
  ) {
    this.sides = [this.listen(), this.listen()];
  }

  get asked(): number {
    return this.sides[0].asked + this.sides[1].asked;
  }

  add(batch: number): Orders['pull'] {
    const side = this.sides[performance.now() % (2 * SHIFT) < SHIFT ? 0 : 1];
    side.asked += batch;
    side.silence.refresh();
    return { batch, reply: side.reply };
  }

  async drain(): Promise<void> {
    for (const { silence } of this.sides) clearTimeout(silence);
    await Promise.all(this.sides.map(({ subscription }) => subscription.drain()));
  }

  private listen(): Side {
    const reply = replySubject(this.nats);
    const side: Side = {
      reply,
      asked: 0,
      silence: setTimeout(() => side.asked > 0 && this.drop(), OVERDUE),
      subscription: this.nats.subscribe(reply, {
        callback: (error, message) => (error ? this.drop(error) : this.count(side, message)),
      }),
    };
    return side;
  }

  private count(side: Side, message: Msg): void {
    // A pull that expires says how much of it is left. Any other status is the end of the broker's consumer.
    const { reply, headers } = message;
    const ended = reply ? 1 : headers?.code === EXPIRED && Number(headers.get('Nats-Pending-Messages'));
    if (ended) side.asked -= ended;
    else this.drop();
    this.hear(message);
  }
}

import { headers, type Msg, type MsgHdrs, type NatsConnection } from '@nats-io/transport-node';
import { ChannelError } from '../error.js';
import { replySubject } from './link.js';

export type Headers = Record<string, string>;

/** The message reached no stream, so it is safe to send again. */
export class NotSent extends ChannelError {
  constructor(message: string) {
    super('unavailable', message);
  }
}

/** Someone else wrote to the subject first. */
export class Conflict extends Error {}

const NO_RESPONDERS = 503;
const STORE_REFUSED = 10077;
const WRONG_LAST_SEQUENCE = [10071, 10164];

/**
 * Publishes to a stream and waits for its acknowledgement. The client's own `publish` builds headers and an Error,
 * stack and all, for every message, which costs more than the server spends on it.
 */
export class Publisher {
  private readonly pending = new Map<string, (outcome: number | Error) => void>();
  private inbox?: string;
  private sent = 0;

  constructor(
    private readonly nats: NatsConnection,
    private readonly timeout: number,
  ) {}

  /** Resolves to the message's sequence. */
  publish(subject: string, payload: Uint8Array, fields?: Headers): Promise<number> {
    return new Promise((resolve, reject) => {
      const reply = `${this.subscribe()}.${(this.sent++).toString(36)}`;
      this.nats.publish(subject, payload, { reply, headers: fields && headersOf(fields) });
      const settle = (outcome: number | Error): void => {
        clearTimeout(timer);
        this.pending.delete(reply);
        if (typeof outcome === 'number') resolve(outcome);
        else reject(outcome);
      };
      // After a stall of this process, timers fire before the acknowledgements that wait in the socket are read.
      const timer = setTimeout(() => setImmediate(() => this.pending.get(reply)?.(unanswered())), this.timeout);
      this.pending.set(reply, settle);
    });
  }

  private subscribe(): string {
    if (this.inbox) return this.inbox;
    this.inbox = replySubject(this.nats);
    this.nats.subscribe(`${this.inbox}.*`, {
      callback: (error, ack) => {
        if (!error) this.pending.get(ack.subject)?.(outcomeOf(ack));
      },
    });
    void this.nats.closed().then(() => this.pending.forEach((settle) => settle(unanswered())));
    return this.inbox;
  }
}

const unanswered = (): Error => new ChannelError('unavailable', 'The broker did not acknowledge a message in time');

function headersOf(fields: Headers): MsgHdrs {
  const all = headers();
  for (const [name, value] of Object.entries(fields)) all.set(name, value);
  return all;
}

function outcomeOf(ack: Msg): number | Error {
  if (ack.headers?.code === NO_RESPONDERS) return new NotSent('The stream does not exist yet');
  if (ack.data.length === 0) return new ChannelError('unavailable', 'The broker turned a message away');
  const { seq, error } = ack.json<{ seq: number; error?: { err_code: number; description: string } }>();
  if (!error) return seq;
  if (WRONG_LAST_SEQUENCE.includes(error.err_code)) return new Conflict(error.description);
  return error.err_code === STORE_REFUSED && error.description.startsWith('maximum')
    ? new ChannelError('channel_full', `The channel is full: ${error.description}`)
    : new ChannelError('unavailable', `The broker refused a message: ${error.description}`);
}

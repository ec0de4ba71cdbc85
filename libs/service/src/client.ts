import { createInbox, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { MESSAGE_FORMAT, Refusal } from '#contracts';
import { assemble } from './replies.js';

const TIMEOUT = 5000;
const NO_RESPONDERS = 503;

interface Address {
  /** What errors call the receiver. */
  service: string;
  /** A subject, or a function that carries the request there by other means. */
  via: string | ((request: Buffer) => Promise<unknown>);
}

type Outcome = { response: unknown } | { err: Error };

interface Pending {
  service: string;
  parts: Uint8Array[];
  settle: (outcome: Outcome) => void;
}

const unavailable = (message: string): Outcome => ({ err: new Refusal('unavailable', message) });
const DISCONNECTED = 'The connection to NATS is down';

/**
 * Sends requests in Nest's envelope. Unlike Nest's own client it takes all replies on one private subscription, reads
 * those that come in parts, and gives up on a request with a temporary refusal, never with silence.
 */
export class MeshClient {
  connected = true;
  private readonly replies: string;
  private readonly pending = new Map<string, Pending>();
  private sent = 0;

  constructor(
    private readonly nats: NatsConnection,
    replyPrefix: string,
  ) {
    this.replies = createInbox(replyPrefix);
    nats.subscribe(`${this.replies}.*`, {
      callback: (error, message) => {
        if (!error) this.receive(message);
      },
    });
  }

  /** Takes JSON, so that a caller that must know the size of its request serializes it only once. */
  request<T>({ service, via }: Address, json: string): Promise<T> {
    const id = (this.sent++).toString(36);
    const reply = `${this.replies}.${id}`;
    const envelope = (extra: string): Buffer =>
      Buffer.from(`{"format":${MESSAGE_FORMAT},"id":"${id}",${extra}"data":${json}}`);
    return new Promise((resolve, reject) => {
      const settle = (outcome: Outcome): void => {
        clearTimeout(timer);
        this.pending.delete(reply);
        if ('err' in outcome) reject(outcome.err);
        else resolve(outcome.response as T);
      };
      const timer = setTimeout(() => settle(unavailable(`The ${service} did not answer in time`)), TIMEOUT);
      this.pending.set(reply, { service, parts: [], settle });
      if (!this.connected) settle(unavailable(DISCONNECTED));
      else if (typeof via === 'string') this.nats.publish(via, envelope(''), { reply });
      else via(envelope(`"reply_to":"${reply}",`)).catch((err: unknown) => settle({ err: err as Error }));
    });
  }

  /** No reply crosses a broken connection, so none is waited for. */
  close(): void {
    this.connected = false;
    for (const { settle } of this.pending.values()) settle(unavailable(DISCONNECTED));
  }

  private receive(message: Msg): void {
    const pending = this.pending.get(message.subject);
    if (!pending) return;
    if (message.headers?.code === NO_RESPONDERS) {
      pending.settle(unavailable(`The ${pending.service} is not running`));
      return;
    }
    const reply = assemble(pending.parts, message);
    if (reply?.err) pending.settle({ err: new Refusal(reply.err.code, reply.err.message, reply.err.wait) });
    else if (reply) pending.settle({ response: reply.response ?? null });
  }
}

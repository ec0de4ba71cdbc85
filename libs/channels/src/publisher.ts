import { createInbox, type ConnectionOptions, type Msg, type NatsConnection } from '@nats-io/transport-node';

/** The stream holds all that it may. Nothing was dropped to make room. */
export class ChannelFull extends Error {
  override readonly name = 'ChannelFull';
}

const NO_RESPONDERS = 503;
const STORE_REFUSED = 10077;

/**
 * Publishes to a stream and waits for its acknowledgement. The client's own `publish` builds headers and an Error,
 * stack and all, for every message, which costs more than the server spends on it.
 */
export class Publisher {
  private readonly pending = new Map<string, (error?: Error) => void>();
  private inbox?: string;
  private sent = 0;

  constructor(
    private readonly nats: NatsConnection,
    private readonly timeout: number,
  ) {}

  publish(subject: string, payload: Uint8Array): Promise<void> {
    return new Promise((resolve, reject) => {
      const reply = `${this.subscribe()}.${(this.sent++).toString(36)}`;
      this.nats.publish(subject, payload, { reply });
      const settle = (error?: Error): void => {
        clearTimeout(timer);
        this.pending.delete(reply);
        if (error) reject(error);
        else resolve();
      };
      const timer = setTimeout(
        () => settle(new Error('The broker did not acknowledge a message in time')),
        this.timeout,
      );
      this.pending.set(reply, settle);
    });
  }

  private subscribe(): string {
    if (this.inbox) return this.inbox;
    this.inbox = createInbox((this.nats as NatsConnection & { options: ConnectionOptions }).options.inboxPrefix);
    this.nats.subscribe(`${this.inbox}.*`, {
      callback: (error, ack) => {
        if (!error) this.pending.get(ack.subject)?.(errorIn(ack));
      },
    });
    return this.inbox;
  }
}

function errorIn(ack: Msg): Error | undefined {
  if (ack.headers?.code === NO_RESPONDERS) return new Error('The stream does not exist yet');
  const { error } = ack.json<{ error?: { err_code: number; description: string } }>();
  return error && new (error.err_code === STORE_REFUSED ? ChannelFull : Error)(error.description);
}

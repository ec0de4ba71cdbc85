import { ClientProxy, type ReadPacket, type WritePacket } from '@nestjs/microservices';
import { createInbox, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { MESSAGE_FORMAT, Refusal } from '#contracts';
import { assemble } from './replies.js';

const TIMEOUT = 5000;
const NO_RESPONDERS = 503;

export interface Address {
  /** What errors call the receiver. */
  service: string;
  /** A subject, or a function that carries the request there by other means. */
  via: string | ((request: Buffer) => Promise<unknown>);
}

interface Pending {
  service: string;
  parts: Uint8Array[];
  settle: (packet: WritePacket) => void;
}

const unavailable = (message: string): WritePacket => ({ err: new Refusal('unavailable', message) });
const DISCONNECTED = 'The connection to NATS is down';

/**
 * Nest's client for the mesh. Unlike the stock one it takes all replies on one private subscription, reads those
 * that come in parts, and gives up on a request with a temporary refusal, never with silence.
 */
export class MeshClient extends ClientProxy {
  connected = true;
  private readonly replies: string;
  private readonly pending = new Map<string, Pending>();
  private sent = 0;

  constructor(
    private readonly nats: NatsConnection,
    replyPrefix: string,
  ) {
    super();
    this.replies = createInbox(replyPrefix);
    nats.subscribe(`${this.replies}.*`, {
      callback: (error, message) => {
        if (!error) this.receive(message);
      },
    });
  }

  /** Takes JSON, so that a caller that must know the size of its request serializes it only once. */
  request<T>(to: Address, json: string): Promise<T> {
    // As `send`, without an Observable for each request.
    return new Promise((resolve, reject) => {
      this.publish({ pattern: to, data: json }, ({ err, response }) =>
        err ? reject(err as Error) : resolve(response as T),
      );
    });
  }

  connect(): Promise<void> {
    return Promise.resolve();
  }

  /** No reply crosses a broken connection, so none is waited for. */
  close(): void {
    this.connected = false;
    for (const { settle } of this.pending.values()) settle(unavailable(DISCONNECTED));
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the signature is Nest's
  unwrap<T>(): T {
    return this.nats as T;
  }

  protected dispatchEvent(): Promise<never> {
    return Promise.reject(new Error('Events are sent by Mesh.broadcast'));
  }

  protected publish({ pattern, data }: ReadPacket<string>, hear: (packet: WritePacket) => void): () => void {
    const { service, via } = pattern as Address;
    const id = (this.sent++).toString(36);
    const reply = `${this.replies}.${id}`;
    const request = (extra: string): Buffer =>
      Buffer.from(`{"format":${MESSAGE_FORMAT},"id":"${id}",${extra}"data":${data}}`);
    const forget = (): void => {
      clearTimeout(timer);
      this.pending.delete(reply);
    };
    const settle = (packet: WritePacket): void => {
      forget();
      hear(packet);
    };
    const timer = setTimeout(() => settle(unavailable(`The ${service} did not answer in time`)), TIMEOUT);
    this.pending.set(reply, { service, parts: [], settle });
    if (!this.connected) settle(unavailable(DISCONNECTED));
    else if (typeof via === 'string') this.nats.publish(via, request(''), { reply });
    else via(request(`"reply_to":"${reply}",`)).catch((err: unknown) => settle({ err }));
    return forget;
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
    else if (reply) pending.settle({ response: reply.response ?? null, isDisposed: true });
  }
}

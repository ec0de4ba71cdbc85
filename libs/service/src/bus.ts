import { ClientProxy, type ReadPacket, type WritePacket } from '@nestjs/microservices';
import { createInbox, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { firstValueFrom } from 'rxjs';
import { ChannelFull, Inbox } from '#channels';
import { FORMAT, Refusal, sessionKeyOf, streams, subjects } from '#contracts';
import type { Command, RegistryApi, ReplyTo, StateApi } from '#contracts';
import { assemble, type Request } from './replies.js';

const TIMEOUT = 5000;
const NO_RESPONDERS = 503;

/** A subject, or a session's channel in the runtime's inbox. */
type Address = string | { partition: number; key: string };

interface Pending {
  to: Address;
  parts: Uint8Array[];
  settle: (packet: WritePacket) => void;
}

type Sent<C> = C extends unknown ? Omit<C, 'worker'> : never;

/**
 * Nest's client for the mesh. Unlike the stock one it takes all replies on one private subscription, reads those
 * that come in parts, and gives up on a request with a temporary refusal, never with silence.
 */
export class Bus extends ClientProxy {
  readonly inbox: Inbox;
  connected = true;
  private readonly replies: string;
  private readonly pending = new Map<string, Pending>();
  private sent = 0;

  constructor(
    private readonly nats: NatsConnection,
    readonly sender: string,
  ) {
    super();
    this.inbox = new Inbox(nats, streams.inbox);
    this.replies = createInbox(subjects.replies(sender));
    nats.subscribe(`${this.replies}.*`, {
      callback: (error, message) => {
        if (!error) this.receive(message);
      },
    });
  }

  state<K extends keyof StateApi>(name: K, request: Parameters<StateApi[K]>[0]): Promise<ReturnType<StateApi[K]>> {
    return this.request(subjects.state(name), request);
  }

  registry<K extends keyof RegistryApi>(
    name: K,
    request: Parameters<RegistryApi[K]>[0],
  ): Promise<ReturnType<RegistryApi[K]>> {
    return this.request(subjects.registry(this.sender, name), request);
  }

  /** Sends a command straight to the partition's owner, so that no backlog delays it. */
  ask<C extends Sent<Command>>(partition: number, command: C): Promise<ReplyTo<C>> {
    return this.request(subjects.runtime(this.sender, partition, 'command'), command);
  }

  /** Sends a command by the inbox, which holds it while the runtime is away. */
  post<C extends Sent<Command>>(partition: number, command: C): Promise<ReplyTo<C>> {
    return this.request({ partition, key: sessionKeyOf(command.task_id) }, command);
  }

  /** Renews the claims, and answers with those that have ended. */
  heartbeat(partition: number, turns: string[]): Promise<string[]> {
    return this.request(subjects.runtime(this.sender, partition, 'heartbeat'), turns);
  }

  /** No reply crosses a broken connection, so none is waited for. */
  disconnected(): void {
    this.connected = false;
    for (const { settle } of this.pending.values()) settle(unavailable('The connection to NATS is down'));
  }

  connect(): Promise<void> {
    return Promise.resolve();
  }

  close(): void {
    this.disconnected();
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the signature is Nest's
  unwrap<T>(): T {
    return this.nats as T;
  }

  protected dispatchEvent<T>({ pattern, data }: ReadPacket): Promise<T> {
    this.nats.publish(pattern as string, JSON.stringify({ format: FORMAT, data: data as unknown }));
    return Promise.resolve(undefined as T);
  }

  protected publish(packet: ReadPacket, settle: (packet: WritePacket) => void): () => void {
    const to = packet.pattern as Address;
    const id = (this.sent++).toString(36);
    const reply = `${this.replies}.${id}`;
    const request: Request = { format: FORMAT, id, data: packet.data };
    const timer = setTimeout(() => settle(unavailable(`The ${nameOf(to)} did not answer in time`)), TIMEOUT);
    this.pending.set(id, { to, parts: [], settle });

    if (!this.connected) {
      settle(unavailable('The connection to NATS is down'));
    } else if (typeof to === 'string') {
      this.nats.publish(to, Buffer.from(JSON.stringify(request)), { reply });
    } else {
      this.inbox.send(this.sender, to.partition, to.key, { ...request, reply_to: reply }).catch((error: unknown) => {
        const { message } = error as Error;
        settle({ err: new Refusal(error instanceof ChannelFull ? 'busy' : 'unavailable', `The inbox: ${message}`) });
      });
    }
    return () => {
      clearTimeout(timer);
      this.pending.delete(id);
    };
  }

  private request<T>(to: Address, data: unknown): Promise<T> {
    return firstValueFrom(this.send<T>(to, data));
  }

  private receive(message: Msg): void {
    const pending = this.pending.get(message.subject.slice(this.replies.length + 1));
    if (!pending) return;
    if (message.headers?.code === NO_RESPONDERS) {
      pending.settle(unavailable(`The ${nameOf(pending.to)} is not running`));
      return;
    }
    const reply = assemble(pending.parts, message);
    if (reply?.err) pending.settle({ err: new Refusal(reply.err.code, reply.err.message) });
    else if (reply) pending.settle({ response: reply.response ?? null, isDisposed: true });
  }
}

function unavailable(message: string): WritePacket {
  return { err: new Refusal('unavailable', message) };
}

function nameOf(to: Address): string {
  if (typeof to === 'string' && to.startsWith('hb.state.')) return 'state service';
  return typeof to === 'string' && to.includes('.registry.') ? 'registry' : 'runtime';
}

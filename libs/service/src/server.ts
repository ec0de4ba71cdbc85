import { ServerNats } from '@nestjs/microservices';
import type { Msg, NatsConnection } from '@nats-io/transport-node';
import { assertUnderstood } from '#contracts';
import type { Mesh } from './mesh.js';
import { sendReply, type Reply, type Request } from './replies.js';

/** Nest's NATS transport, on the service's one connection. Its instances share requests as a queue group. */
export class MeshServer extends ServerNats {
  constructor(private readonly mesh: Mesh) {
    super({
      queue: mesh.name,
      deserializer: {
        deserialize(message: Msg) {
          const request = message.json<Request>();
          assertUnderstood(request.format, `A message on ${message.subject}`);
          return { ...request, pattern: message.subject };
        },
      },
    });
  }

  /** Sends a subject's requests to the handler of a pattern, for as long as the signal lasts. */
  route(subject: string, pattern: string, signal: AbortSignal): void {
    if (signal.aborted) return;
    const subscription = this.mesh.nats.subscribe(subject, {
      callback: (error, message) => {
        if (error) this.mesh.complain(error);
        else this.handleMessage(pattern, message).catch(this.mesh.complain);
      },
    });
    signal.addEventListener('abort', () => subscription.unsubscribe());
  }

  override createNatsClient(): Promise<NatsConnection> {
    return Promise.resolve(this.mesh.nats);
  }

  /** The mesh watches the connection, and closes it. */
  override handleStatusUpdates(): Promise<void> {
    return Promise.resolve();
  }

  override close(): Promise<void> {
    return Promise.resolve();
  }

  override getPublisher({ reply }: Msg): (packet: Reply) => boolean {
    return (packet) => {
      if (reply) sendReply(this.mesh.nats, reply, packet);
      return true;
    };
  }
}

import { setTimeout as delay } from 'node:timers/promises';
import { NatsContext, ServerNats } from '@nestjs/microservices';
import type { Msg, NatsConnection, Subscription } from '@nats-io/transport-node';
import { isObservable, lastValueFrom } from 'rxjs';
import { assertUnderstood, mayReplyTo, Refusal, senderOf } from '#contracts';
import type { Ask } from './bus.js';
import type { Mesh } from './mesh.js';
import { counter } from './metrics/registry.js';
import { errorPacket, sendReply, type Reply, type Request } from './replies.js';

const GRACE = 2000;

const requests = counter('handbrain_service_requests_total', 'Requests that came over NATS.', ['component', 'request']);

/** Nest's NATS transport, on the service's one connection. Its instances share requests as a queue group. */
export class MeshServer extends ServerNats {
  private readonly listening = new Set<Subscription>();
  private readonly answering = new Set<Promise<void>>();

  constructor(private readonly mesh: Mesh) {
    super({});
  }

  readonly ask: Ask = async (subject, request) => {
    const { err, response } = await this.answer(subject, subject, request);
    if (err) throw new Refusal(err.code, err.message, err.wait);
    return response;
  };

  /** Has a pattern's handler answer, with Nest's filters and interceptors around it. */
  private async answer(pattern: string, subject: string, data: unknown): Promise<Reply> {
    try {
      const handler = this.getHandlerByPattern(pattern);
      if (!handler) return { err: errorPacket(new Error(`Nothing handles ${pattern}`), this.mesh.log) };
      const result: unknown = await handler(data, new NatsContext([subject, undefined]));
      return { response: isObservable(result) ? await lastValueFrom(result) : result };
    } catch (packet) {
      return { err: packet as Reply['err'] };
    }
  }

  override async handleMessage(pattern: string, message: Msg): Promise<void> {
    const { format, data } = message.json<Request>();
    assertUnderstood(format, `A message on ${message.subject}`);
    const reply = await this.answer(pattern, message.subject, data);
    if (message.reply) sendReply(this.mesh.nats, message.reply, reply);
  }

  /** Sends a subject's requests to the handler of a pattern, for as long as the signal lasts. */
  route(subject: string, pattern: string, signal: AbortSignal): void {
    if (signal.aborted) return;
    const subscription = this.subscribe(subject, pattern);
    // A request that is on its way is still answered, or its sender would wait for a timeout.
    signal.addEventListener('abort', () => void subscription.drain().catch(() => subscription.unsubscribe()));
  }

  /** A pattern that is not one of the mesh's subjects is reached only by `route`. */
  override bindEvents(): void {
    for (const pattern of this.getHandlers().keys()) {
      if (pattern.startsWith('hb.')) this.subscribe(pattern, pattern, this.mesh.name);
    }
  }

  override createNatsClient(): Promise<NatsConnection> {
    return Promise.resolve(this.mesh.nats);
  }

  /** The mesh watches the connection, and closes it. */
  override handleStatusUpdates(): Promise<void> {
    return Promise.resolve();
  }

  /** Takes no more requests, and answers those that it has, as each would keep its sender waiting for a timeout. */
  override async close(): Promise<void> {
    if (!this.mesh.connected) return;
    const drained = Promise.allSettled([...this.listening].map((subscription) => subscription.drain()));
    await Promise.race([drained, delay(GRACE, undefined, { ref: false })]);
    await Promise.race([Promise.all(this.answering), delay(GRACE, undefined, { ref: false })]);
  }

  private track(answer: Promise<void>): void {
    this.answering.add(answer);
    void answer.then(() => this.answering.delete(answer));
  }

  private subscribe(subject: string, pattern: string, queue?: string): Subscription {
    const { nats, log, complain } = this.mesh;
    const received = requests.labels({
      component: this.mesh.name,
      request: pattern.slice(pattern.lastIndexOf('.') + 1),
    });
    const subscription = nats.subscribe(subject, {
      queue,
      callback: (error, message) => {
        if (!error) received.inc();
        if (error) complain(error);
        else if (isAnswerable(message)) this.track(this.handleMessage(pattern, message).catch(complain));
        else log.warn(`Dropped a request of ${senderOf(message.subject)}, as its reply subject is not its own`);
      },
    });
    this.listening.add(subscription);
    void subscription.closed.then(() => this.listening.delete(subscription));
    return subscription;
  }
}

/** No service may be made to publish where the sender of a request could not. */
const isAnswerable = ({ subject, reply }: Msg): boolean =>
  !subject.startsWith('hb.from.') || mayReplyTo(senderOf(subject), reply);

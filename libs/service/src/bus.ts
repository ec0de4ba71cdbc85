import type { NatsConnection } from '@nats-io/transport-node';
import { Inbox, isFull, type Orders } from '#channels';
import { chunks, GATEWAY, Refusal, sessionKeyOf, streams, subjects } from '#contracts';
import type { ArtifactsApi, Command, RegistryApi, ReplyTo, StateApi } from '#contracts';
import { inSpan, spans, traced } from '#telemetry/tracing';
import { MeshClient } from './client.js';
import { channelMetrics } from './metrics/channels.js';
import type { Reply } from './replies.js';

/** In UTF-16 units, each at most 3 bytes on the wire, so that a request fits NATS's default limit of 1 MiB. */
export const MAX_REQUEST_TEXT = 300_000;

type Sent<C> = C extends unknown ? Omit<C, 'worker'> : never;

/** The runtime works out the queue, with the tenant of the worker's token. */
export interface WorkRequest extends Orders {
  agent_id: string;
  version: string;
  environment: string;
}

interface Asked {
  json: string;
  resolve: (response: never) => void;
  reject: (error: unknown) => void;
}

/** The requests that one service can make of the others. */
export class Bus {
  readonly inbox: Inbox;
  readonly client: MeshClient;
  private asked = new Map<number, Asked[]>();

  constructor(
    nats: NatsConnection,
    private readonly sender: string,
  ) {
    this.inbox = new Inbox(nats, streams.inbox);
    this.client = new MeshClient(nats, subjects.replies(sender));
  }

  state<K extends keyof StateApi>(name: K, request: Parameters<StateApi[K]>[0]): Promise<ReturnType<StateApi[K]>> {
    return this.client.request({ service: 'state service', via: subjects.state(name) }, JSON.stringify(request));
  }

  registry<K extends keyof RegistryApi>(
    name: K,
    request: Parameters<RegistryApi[K]>[0],
  ): Promise<ReturnType<RegistryApi[K]>> {
    const via = subjects.registry(this.sender, name);
    return this.client.request({ service: 'registry', via }, JSON.stringify(request));
  }

  artifacts<K extends keyof ArtifactsApi>(
    name: K,
    request: Parameters<ArtifactsApi[K]>[0],
  ): Promise<ReturnType<ArtifactsApi[K]>> {
    const via = subjects.artifacts(this.sender, name);
    return this.client.request({ service: 'state service', via }, JSON.stringify(request));
  }

  /** Renews the claims, and answers with those that have ended. */
  heartbeat(partition: number, turns: string[]): Promise<string[]> {
    const via = subjects.runtime(this.sender, partition, 'heartbeat');
    return this.client.request({ service: 'runtime', via }, JSON.stringify(turns));
  }

  /** Has any partition's owner act for a worker on one of its work queues. */
  work(partition: number, request: WorkRequest): Promise<null> {
    const via = subjects.runtime(this.sender, partition, 'work');
    return this.client.request({ service: 'runtime', via }, JSON.stringify(request));
  }

  /** Sends a command to the partition's owner. Those of one turn of the event loop share a request. */
  ask<C extends Sent<Command>>(partition: number, command: C): Promise<ReplyTo<C>> {
    return new Promise((resolve, reject) => {
      if (this.asked.size === 0) setImmediate(() => this.flush());
      const asked = this.asked.get(partition) ?? [];
      this.asked.set(partition, asked);
      asked.push({ json: JSON.stringify(command), resolve, reject });
    });
  }

  /** As `ask`, but if the owner is away or busy, the command waits for it in its session's channel of the inbox. */
  post<C extends Sent<Command>>(partition: number, command: C): Promise<ReplyTo<C>> {
    return this.ask(partition, command).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.temporary)) throw error;
      const via = (request: Buffer): Promise<unknown> =>
        this.sender === GATEWAY ? this.leave(GATEWAY, partition, command.task_id, request) : this.hand(request);
      const send = (): Promise<ReplyTo<C>> =>
        this.client.request({ service: 'runtime', via }, JSON.stringify(traced(command)));
      return inSpan(() => spans.send('inbox', command), send);
    });
  }

  /** Puts a command, in its envelope, into the inbox. */
  async leave(sender: string, partition: number, taskId: string, request: unknown): Promise<void> {
    await this.inbox.send(sender, partition, sessionKeyOf(taskId), request).catch(inboxRefused);
    channelMetrics.sent.inc({ class: 'inbox', partition });
  }

  /** A worker may not use JetStream, so the registry leaves its command for it. */
  private hand(request: Buffer): Promise<null> {
    return this.client.request(
      { service: 'registry', via: subjects.registry(this.sender, 'post') },
      request.toString(),
    );
  }

  private flush(): void {
    const { asked } = this;
    this.asked = new Map();
    for (const [partition, all] of asked) {
      for (const batch of chunks(all, ({ json }) => json.length + 1, MAX_REQUEST_TEXT))
        void this.send(partition, batch);
    }
  }

  private async send(partition: number, batch: Asked[]): Promise<void> {
    const to = { service: 'runtime', via: subjects.runtime(this.sender, partition, 'commands') };
    try {
      const replies = await this.client.request<Reply[]>(to, `[${batch.map(({ json }) => json).join()}]`);
      batch.forEach(({ resolve, reject }, i) => {
        const { err, response } = replies[i] ?? {};
        if (err) reject(new Refusal(err.code, err.message, err.wait));
        else resolve(response as never);
      });
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }
}

function inboxRefused(error: unknown): never {
  throw new Refusal(isFull(error) ? 'busy' : 'unavailable', `The inbox: ${(error as Error).message}`);
}

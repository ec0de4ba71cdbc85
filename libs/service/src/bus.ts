import type { NatsConnection } from '@nats-io/transport-node';
import { Inbox, isFull, type Orders } from '#channels';
import { GATEWAY, Refusal, sessionKeyOf, streams, subjects } from '#contracts';
import type { ArtifactsApi, Command, RegistryApi, ReplyTo, StateApi } from '#contracts';
import { inSpan, spans, traced } from '#telemetry/tracing';
import { MeshClient } from './client.js';
import { channelMetrics } from './metrics/channels.js';
import { Owners } from './owners.js';

type Sent<C> = C extends unknown ? Omit<C, 'worker'> : never;

/** The runtime works out the queue, with the tenant of the worker's token. */
export interface WorkRequest extends Orders {
  agent_id: string;
  version: string;
  environment: string;
}

/** Asks a service on the same thread, without NATS. */
export type Ask = (subject: string, request: unknown) => Promise<unknown>;

/** What every task waits for. Leases go by NATS even so: while that is down, the workers' silence proves nothing. */
const DIRECT: (keyof StateApi)[] = ['commit', 'load'];

/** The requests that one service can make of the others. */
export class Bus {
  readonly inbox: Inbox;
  readonly client: MeshClient;
  readonly owners: Owners;
  /** Set if state runs on this thread. */
  beside?: Ask;

  constructor(
    nats: NatsConnection,
    private readonly sender: string,
  ) {
    this.inbox = new Inbox(nats, streams.inbox);
    this.client = new MeshClient(nats, subjects.replies(sender));
    this.owners = new Owners(this.client, sender);
  }

  state<K extends keyof StateApi>(name: K, request: Parameters<StateApi[K]>[0]): Promise<ReturnType<StateApi[K]>> {
    const via = subjects.state(name);
    if (this.beside && DIRECT.includes(name)) return this.beside(via, request) as Promise<ReturnType<StateApi[K]>>;
    return this.client.request({ service: 'state service', via }, JSON.stringify(request));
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
    return this.owners.request(partition, 'heartbeat', JSON.stringify(turns));
  }

  /** Has any partition's owner act for a worker on one of its work queues. */
  work(partition: number, request: WorkRequest): Promise<null> {
    return this.owners.request(partition, 'work', JSON.stringify(request));
  }

  /** Sends a command to the partition's owner. */
  ask<C extends Sent<Command>>(partition: number, command: C): Promise<ReplyTo<C>> {
    return this.owners.command(partition, command);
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
}

function inboxRefused(error: unknown): never {
  throw new Refusal(isFull(error) ? 'busy' : 'unavailable', `The inbox: ${(error as Error).message}`);
}

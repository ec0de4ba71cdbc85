import { Injectable } from '@nestjs/common';
import { isTaskId, noSuchTask, partitionOf, Refusal } from '#contracts';
import type { CreateCommand, MoveCommand, RegistryApi, Snapshot, StateApi, TaskRef } from '#contracts';
import type { ReplyTo, WhyCommand } from '#contracts';
import { artifactsOn, batched, Mesh, persist, type Artifacts } from '#service';
import { inSpan, news, note, spans, traced } from '#telemetry/tracing';

const MAX_IN_FLIGHT = 10_000;
/** How long a caller waits for a service to come back. A command waits a lease longer, to outlast a takeover. */
const PATIENCE = 3000;

/** The gateway's requests to the other services. Each rides out a short outage, and is refused in a long one. */
@Injectable()
export class Backend {
  private inFlight = 0;

  private readonly readSnapshot = batched((refs: TaskRef[]) => this.mesh.bus.state('snapshots', refs));

  constructor(private readonly mesh: Mesh) {}

  state<K extends keyof StateApi>(name: K, request: Parameters<StateApi[K]>[0]): Promise<ReturnType<StateApi[K]>> {
    return this.attempt(() => this.mesh.bus.state(name, request));
  }

  registry<K extends keyof RegistryApi>(
    name: K,
    request: Parameters<RegistryApi[K]>[0],
  ): Promise<ReturnType<RegistryApi[K]>> {
    return this.attempt(() => this.mesh.bus.registry(name, request));
  }

  /** For the artifacts of one request. */
  artifacts(tenant: string): Artifacts {
    const start = performance.now();
    return artifactsOn(this.mesh, tenant, () => performance.now() - start < PATIENCE);
  }

  async find(ref: TaskRef): Promise<Snapshot | null> {
    return isTaskId(ref.task_id) ? this.attempt(() => this.readSnapshot(ref)) : null;
  }

  async snapshot(ref: TaskRef): Promise<Snapshot> {
    const snapshot = await this.find(ref);
    if (!snapshot) throw noSuchTask(ref.task_id);
    return snapshot;
  }

  /** Resolves once the command's effect is on disk. A cancel and a `why` go past whatever waits in the inbox. */
  async command<C extends CreateCommand | MoveCommand | WhyCommand>(command: C): Promise<ReplyTo<C>> {
    if (!isTaskId(command.task_id)) throw noSuchTask(command.task_id);
    // Only here, before the command is sent, as `busy` promises that nothing has changed.
    if (this.inFlight >= MAX_IN_FLIGHT) throw new Refusal('busy', 'The gateway has too many requests in hand');
    const { bus, lease } = this.mesh;
    const partition = partitionOf(command.task_id, await this.partitionCount());
    const via = command.type === 'cancel' || command.type === 'why' ? 'ask' : 'post';
    note(() => news.task(command.task_id));
    const send = (): Promise<ReplyTo<C>> => this.attempt(() => bus[via](partition, traced(command)), lease);
    return inSpan(() => spans.send('commands', command), send);
  }

  async partitionCount(): Promise<number> {
    return this.mesh.partitions ?? this.attempt(() => this.mesh.partitionCount());
  }

  mayBeIn(partition: number, key: string): boolean {
    const { partitions } = this.mesh;
    return partitions === undefined || partitionOf(key, partitions) === partition;
  }

  private async attempt<T>(request: () => Promise<T>, longer = 0): Promise<T> {
    const { mesh } = this;
    const start = performance.now();
    this.inFlight += 1;
    try {
      return await persist(
        request,
        () => !mesh.signal.aborted && performance.now() - start < PATIENCE + (mesh.connected ? longer : 0),
      );
    } finally {
      this.inFlight -= 1;
    }
  }
}

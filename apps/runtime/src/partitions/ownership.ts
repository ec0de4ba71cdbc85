import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { isPassing } from '#channels';
import { partitionOf, Refusal, RUNTIME_REQUESTS, subjects } from '#contracts';
import type { RuntimeRequest } from '#contracts';
import { every, Mesh, MeshServer, Workers } from '#service';
import { Committer } from '../commands/committer.js';
import type { Door } from '../commands/door.js';
import { DirectoryCopy } from '../directory-copy.js';
import { Dispatch } from '../dispatch/dispatch.js';
import { History } from '../metrics/history.js';
import { Outbox } from '../commands/outbox.js';
import { Partition } from './partition.js';
import { reclaimOutput } from './reclaim.js';
import { SETTINGS, type RuntimeSettings } from '../settings.js';
import { sharedRequests, type Shared } from '../shared.js';

export const patternOf = (request: RuntimeRequest): string => `runtime.${request}`;
const RECLAIM_EVERY = 600_000;

/** A cluster that is starting has no leader yet. */
function waitIfPassing(error: Error): never {
  throw isPassing(error.cause) ? new Refusal('unavailable', error.message) : error;
}

/** Keeps this instance's share of the partitions: renews their leases, opens new ones and drops those that moved. */
@Injectable()
export class Ownership implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly partitions = new Map<number, Partition>();
  private readonly stopping = new AbortController();
  private readonly shared: Shared;
  private renewing: Promise<void> = Promise.resolve();
  /** When the last renewal that succeeded was sent. */
  private renewed = -Infinity;

  constructor(
    private readonly mesh: Mesh,
    private readonly server: MeshServer,
    @Inject(SETTINGS) private readonly settings: RuntimeSettings,
    committer: Committer,
    directory: DirectoryCopy,
    dispatch: Dispatch,
    history: History,
    outbox: Outbox,
    private readonly workers: Workers,
  ) {
    this.shared = { mesh, settings, committer, directory, dispatch, history, outbox, ...sharedRequests(mesh) };
  }

  async onApplicationBootstrap(): Promise<void> {
    const { mesh, stopping } = this;
    await mesh.waitFor('JetStream', () => this.shared.outbox.ensureStreams().catch(waitIfPassing));
    await mesh.waitFor('the state service', () => this.renew());
    every(Math.min(mesh.lease / 5, 1000), stopping.signal, () => (this.renewing = this.renew()), mesh.complain);
    every(mesh.lease / 5, stopping.signal, () => this.rebuild(Date.now() - mesh.lease / 2), mesh.complain);
    this.shared.directory.onRefresh.push(() => {
      for (const { isOpen, rerouting } of this.partitions.values()) if (isOpen) rerouting.sweep().catch(mesh.complain);
    });
    const { HANDBRAIN_OUTPUT_RETENTION: retention, HANDBRAIN_RETENTION: ofTrees } = this.settings;
    every(
      Math.min(retention / 2, ofTrees / 2, RECLAIM_EVERY),
      stopping.signal,
      () => this.reclaim(retention),
      mesh.complain,
    );
    mesh.on('reconnect', () => {
      for (const { claims, partition } of this.partitions.values()) {
        claims.renewAll();
        mesh.broadcast(subjects.resync, partition);
      }
      this.rebuild(Date.now()).catch(mesh.complain);
    });
  }

  /** Gives the partitions up, so that the next owner need not wait for their leases. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.renewing.catch(this.mesh.complain);
    const held = this.held();
    for (const partition of this.partitions.values()) partition.lose();
    await this.mesh.bus
      .state('lease', { instance: this.settings.HANDBRAIN_INSTANCE, ttl: 0, held })
      .catch(this.mesh.complain);
  }

  /** Commits are fenced, but heartbeats are answered from memory, so a lease that may have run out is not trusted. */
  partition(number: number): Partition {
    const partition = this.partitions.get(number);
    if (partition && this.isLeased) return partition;
    throw new Refusal('unavailable', `This runtime cannot be sure that it owns partition ${number}`);
  }

  /** Its door, if this runtime serves it. */
  door(number: number): Door | undefined {
    const partition = this.partitions.get(number);
    return partition?.isOpen ? partition.door : undefined;
  }

  /** The partitions that it serves, and is sure of. */
  owned(): number[] {
    return [...this.partitions.values()]
      .filter(({ isOpen }) => isOpen && this.isLeased)
      .map(({ partition }) => partition);
  }

  private get isLeased(): boolean {
    return performance.now() < this.renewed + this.mesh.lease;
  }

  private held(): [partition: number, epoch: number, stored: number][] {
    return [...this.partitions.values()].map(({ partition, epoch, stored }) => [partition, epoch, stored]);
  }

  private async renew(): Promise<void> {
    const { bus, lease, complain } = this.mesh;
    const sent = performance.now();
    const before = this.held();
    const { held } = await bus.state('lease', {
      instance: this.settings.HANDBRAIN_INSTANCE,
      ttl: lease,
      held: before,
    });
    const epochs = new Map(held);
    // After a freeze or an outage, the workers' silence proves nothing.
    const wasAway = performance.now() - this.renewed > lease / 2;
    this.renewed = sent;
    for (const partition of this.partitions.values()) {
      if (epochs.get(partition.partition) !== partition.epoch) partition.lose();
      else if (wasAway) partition.claims.renewAll();
      else partition.expireClaims().catch(complain);
    }
    for (const [number, epoch] of held) {
      // An epoch is opened once, as its commits are numbered. For one lost meanwhile, the next renewal starts another.
      const isNew = !before.some(([one, its]) => one === number && its === epoch);
      if (isNew) this.open(new Partition(this.shared, this.workers, number, epoch));
    }
  }

  private open(partition: Partition): void {
    const { partition: number, epoch, signal } = partition;
    this.mesh.log.info({ partition: number, epoch }, 'Took a partition');
    this.partitions.set(number, partition);
    signal.addEventListener('abort', () => this.partitions.delete(number));
    const serve = (): void => {
      for (const request of RUNTIME_REQUESTS) {
        this.server.route(subjects.runtime('*', number, request), patternOf(request), signal);
      }
      this.shared.dispatch.advance();
    };
    partition.open().then(serve, (error: unknown) => {
      this.mesh.complain(error);
      partition.lose();
    });
  }

  private async rebuild(until: number): Promise<void> {
    const { outbox, dispatch } = this.shared;
    await outbox.ensureStreams().catch(this.mesh.complain);
    await dispatch.offerLost(until);
    for (const partition of this.partitions.values()) {
      if (partition.isOpen) await dispatch.bidding.renew(partition);
    }
  }

  private async reclaim(retention: number): Promise<void> {
    const { partitions } = await this.mesh.bus.state('mesh', {});
    await reclaimOutput(this.shared, retention, (key) => this.partitions.has(partitionOf(key, partitions)));
  }
}

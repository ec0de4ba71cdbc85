import type { OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import { assertReadable, FORMAT, partitionOf, recordsOf, Refusal, unpackRecord, type Records } from '#contracts';
import { dependsOn, every, type Mesh } from '#service';
import { JOURNALING } from './backup/journal.js';
import { keys } from './keys.js';
import { assertRestored, type MeshRecord } from './mesh-record.js';
import { assertNoEviction, assertUrlFits, configurationOf } from './redis/configuration.js';
import { connectRedis, isConnected, primariesOf, type RedisClient } from './redis/connection.js';
import { Replicas } from './redis/replicas.js';
import type { StateSettings } from './settings.js';

const DEFAULT_PARTITIONS = 8;
const CHECK_EVERY = 5000;
const CANNOT_SERVE_NOW =
  /^(LOADING|BUSY|OOM|MISCONF|READONLY|MASTERDOWN|NOREPLICAS|UNBLOCKED|CLUSTERDOWN|MOVED|Too many Cluster redirections|Connection is closed|Reached the max retries)\b/;

/** Starts a script. Redis's clock decides every lease and rate, so the services' clocks need not agree. */
export const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

export type Script<T> = (...keysThenArguments: (string | number)[]) => Promise<T>;

/** The connection to Redis, and the mesh's own record in it. */
export class Store implements OnModuleInit, OnApplicationShutdown {
  readonly redis: RedisClient;
  readonly replicas: Replicas;
  partitions = 0;
  private lastFault?: Error;
  private syncs = true;

  constructor(
    private readonly mesh: Mesh,
    private readonly settings: StateSettings,
  ) {
    this.redis = connectRedis(settings);
    this.replicas = new Replicas(this.redis, settings.HANDBRAIN_REDIS_REPLICAS);
    this.redis.on('error', (error: Error & { lastNodeError?: Error }) => this.note(error.lastNodeError ?? error));
    this.redis.on('ready', () => (this.lastFault = undefined));
    // A server that hangs stays connected.
    dependsOn(mesh.name, 'redis', () =>
      Promise.all(primariesOf(this.redis).map((node) => node.ping())).then(() => this.isConnected),
    );
  }

  get isConnected(): boolean {
    return isConnected(this.redis);
  }

  /** Makes the error a temporary refusal if Redis is down, loading, full, read-only or failing over. */
  outage(error: Error): Error {
    if (error instanceof Refusal || (this.isConnected && !CANNOT_SERVE_NOW.test(error.message))) return error;
    return new Refusal('unavailable', `Redis is unavailable: ${error.message}`);
  }

  /** It is checked again while it runs, as a failover brings another server, and an upgrade another format. */
  async onModuleInit(): Promise<void> {
    const { mesh } = this;
    const check = (): Promise<void> =>
      this.check().catch((error: unknown) => {
        throw this.outage(error as Error);
      });
    await mesh.waitFor('Redis', check);
    every(CHECK_EVERY, mesh.signal, check, (error) =>
      (error instanceof Refusal ? mesh.complain : mesh.fail)(error as Error),
    );
  }

  onApplicationShutdown(): void {
    this.redis.disconnect();
  }

  /** Without a number of keys, each call starts with its own. */
  script<T>(name: string, numberOfKeys: number | undefined, lua: string): Script<T> {
    this.redis.defineCommand(name, { numberOfKeys, lua: JOURNALING + lua });
    return (Reflect.get(this.redis, name) as Script<T>).bind(this.redis);
  }

  keyOf(kind: 'session' | 'tree', id: string): string {
    return keys.records(partitionOf(id, this.partitions), kind, id);
  }

  /** Those of the fields that exist, parsed. `meter` is told their size. */
  async fields(
    kind: 'session' | 'tree',
    id: string,
    names: string[],
    meter?: (bytes: number) => void,
  ): Promise<[string, unknown][]> {
    const values = names.length > 0 ? await this.redis.hmget(this.keyOf(kind, id), ...names) : [];
    meter?.(values.reduce((sum, json) => sum + (json?.length ?? 0), 0));
    return names.flatMap((name, i) => (values[i] ? [[name, unpackRecord(name, values[i])] as [string, unknown]] : []));
  }

  async read(kind: 'session' | 'tree', id: string, names: string[]): Promise<Records> {
    return recordsOf(new Map(await this.fields(kind, id, names)));
  }

  private async check(): Promise<void> {
    const nodes = await Promise.all(primariesOf(this.redis).map(configurationOf));
    assertUrlFits(this.redis, nodes);
    assertNoEviction(nodes);
    const { format, partitions } = assertRestored(await this.record());
    assertReadable(format, 'The data in Redis');
    if (partitions !== (this.wantedPartitions ?? partitions)) {
      throw new Error(`HANDBRAIN_PARTITIONS: this mesh was created with ${partitions}, and the number cannot change`);
    }
    this.partitions = partitions;
    // Older records are read as they are, but an older release must not read what this one writes.
    if (format < FORMAT) await this.redis.set(keys.mesh, JSON.stringify({ format: FORMAT, partitions }));
    // So that it knows the replicas before one goes missing, though nothing is written.
    this.replicas.caughtUp().catch((error: unknown) => this.mesh.complain(this.outage(error as Error)));
    const syncs = nodes.every((node) => node.syncs !== false);
    if (this.syncs && !syncs) {
      this.mesh.log.warn('Redis can lose acknowledged work in a crash. Set appendonly yes and appendfsync always.');
    }
    this.syncs = syncs;
  }

  private get wantedPartitions(): number | undefined {
    return this.partitions || this.settings.HANDBRAIN_PARTITIONS;
  }

  /** Reads first, as a Redis that is full refuses even a write that would do nothing. */
  private async record(): Promise<MeshRecord> {
    const fresh = JSON.stringify({ format: FORMAT, partitions: this.wantedPartitions ?? DEFAULT_PARTITIONS });
    const stored = (await this.redis.get(keys.mesh)) ?? (await this.redis.set(keys.mesh, fresh, 'NX', 'GET'));
    return JSON.parse(stored ?? fresh) as MeshRecord;
  }

  private note(fault: Error): void {
    if (fault.message !== this.lastFault?.message) this.mesh.log.warn(`Redis: ${fault.message}`);
    this.lastFault = fault;
  }
}

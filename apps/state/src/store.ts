import type { OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import { Redis } from 'ioredis';
import { assertReadable, FORMAT, partitionOf, recordsOf, Refusal, type Records } from '#contracts';
import { dependsOn, type Mesh } from '#service';
import { keys } from './keys.js';
import { redisTls, type StateSettings } from './settings.js';

const DEFAULT_PARTITIONS = 8;

interface MeshRecord {
  format: number;
  partitions: number;
}

/** Starts a script. Redis's clock decides every lease and rate, so the services' clocks need not agree. */
export const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

export type Script<T> = (...keysThenArguments: (string | number)[]) => Promise<T>;

/** The connection to Redis, and the mesh's own record in it. */
export class Store implements OnModuleInit, OnApplicationShutdown {
  readonly redis: Redis;
  partitions = 0;
  private readonly wantedPartitions?: number;
  private lastFault?: Error;

  constructor(
    private readonly mesh: Mesh,
    settings: StateSettings,
  ) {
    this.wantedPartitions = settings.HANDBRAIN_PARTITIONS;
    // Nothing is queued or sent again here. Callers repeat their requests, and know when to stop.
    this.redis = new Redis(settings.HANDBRAIN_REDIS_URL, {
      tls: redisTls(settings),
      enableAutoPipelining: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      retryStrategy: () => 100,
    });
    this.redis.on('error', (error) => {
      if (error.message !== this.lastFault?.message) mesh.log.warn(`Redis: ${error.message}`);
      this.lastFault = error;
    });
    // A server that hangs stays connected.
    dependsOn(mesh.name, 'redis', () => this.redis.ping().then(() => true));
    this.redis.on('ready', () => (this.lastFault = undefined));
  }

  /** The client's status lags: it stays `ready` for a moment after its socket has broken. */
  get isConnected(): boolean {
    return this.redis.status === 'ready' && this.redis.stream.writable;
  }

  async onModuleInit(): Promise<void> {
    const fresh: MeshRecord = { format: FORMAT, partitions: this.wantedPartitions ?? DEFAULT_PARTITIONS };
    const stored = await this.mesh.waitFor('Redis', () =>
      this.redis.set(keys.mesh, JSON.stringify(fresh), 'NX', 'GET').catch((error: unknown) => {
        throw this.isConnected ? error : new Refusal('unavailable', 'Redis is not ready');
      }),
    );
    const { format, partitions } = stored === null ? fresh : (JSON.parse(stored) as MeshRecord);
    assertReadable(format, 'The data in Redis');
    if (partitions !== (this.wantedPartitions ?? partitions)) {
      throw new Error(`HANDBRAIN_PARTITIONS: this mesh was created with ${partitions}, and the number cannot change`);
    }
    this.partitions = partitions;
    await this.warnUnlessDurable();
  }

  onApplicationShutdown(): void {
    this.redis.disconnect();
  }

  /** Without a number of keys, each call starts with its own. */
  script<T>(name: string, numberOfKeys: number | undefined, lua: string): Script<T> {
    this.redis.defineCommand(name, { numberOfKeys, lua });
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
    return names.flatMap((name, i) => (values[i] ? [[name, JSON.parse(values[i])] as [string, unknown]] : []));
  }

  async read(kind: 'session' | 'tree', id: string, names: string[]): Promise<Records> {
    return recordsOf(new Map(await this.fields(kind, id, names)));
  }

  private async warnUnlessDurable(): Promise<void> {
    // Managed servers often forbid CONFIG, and then there is no telling.
    const config = JSON.stringify(await this.redis.config('GET', 'appendonly', 'appendfsync').catch(() => null));
    if (config === 'null' || (config.includes('"yes"') && config.includes('"always"'))) return;
    this.mesh.log.warn('Redis can lose acknowledged work in a crash. Set appendonly yes and appendfsync always.');
  }
}

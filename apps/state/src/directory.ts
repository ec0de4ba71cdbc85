import { Injectable } from '@nestjs/common';
import { EMPTY_DIRECTORY, FORMAT, queueOf, wordOf } from '#contracts';
import type { AgentListing, Declaration, Directory, DirectoryEntry, Registration, Team } from '#contracts';
import { keys } from './keys.js';
import { Orders } from './orders.js';
import { Store } from './store.js';

interface AgentRecord {
  format: number;
  tenant: string;
  environment: string;
  declaration: Declaration;
  since: number;
}

type Served = Pick<DirectoryEntry, 'workers' | 'slots'>;

interface TeamRecord {
  format: number;
  tenant: string;
  team: Team;
}

/** Declarations and teams last. A worker's presence lasts until it leaves, or the registry finds it expired. */
@Injectable()
export class DirectoryStore {
  constructor(
    private readonly store: Store,
    private readonly orders: Orders,
  ) {}

  async register({ worker, tenant, environment, agents, ttl }: Registration): Promise<boolean> {
    const { redis } = this.store;
    const now = Date.now();
    const changes = agents.map(async ({ declaration, slots }) => {
      const queue = queueOf(tenant, declaration.agent_id, declaration.version, environment);
      const presence = `${queue} ${worker} ${slots}`;
      if (ttl === 0) return (await redis.zrem(keys.workers, presence)) > 0;
      const stored = await redis.hget(keys.agents, queue);
      const since = stored === null ? now : (JSON.parse(stored) as AgentRecord).since;
      const record = JSON.stringify({ format: FORMAT, tenant, environment, declaration, since } satisfies AgentRecord);
      if (record !== stored) await redis.hset(keys.agents, queue, record);
      return (await redis.zadd(keys.workers, now + ttl, presence)) > 0 || record !== stored;
    });
    return (await Promise.all(changes)).includes(true);
  }

  async expireWorkers(): Promise<boolean> {
    return (await this.store.redis.zremrangebyscore(keys.workers, '-inf', Date.now())) > 0;
  }

  async putTeam(tenant: string, team: Team): Promise<void> {
    const record: TeamRecord = { format: FORMAT, tenant, team };
    await this.store.redis.hset(keys.teams, JSON.stringify([tenant, team.name]), JSON.stringify(record));
  }

  async listings(tenant: string): Promise<AgentListing[]> {
    return (await this.agents())
      .filter((agent) => agent.tenant === tenant)
      .sort((a, b) => a.declaration.agent_id.localeCompare(b.declaration.agent_id) || b.since - a.since)
      .map(({ declaration, environment, workers }) => ({
        ...declaration,
        environment,
        availability: workers.length > 0 ? 'online' : 'offline',
      }));
  }

  async directories(): Promise<[string, Directory][]> {
    const [agents, teams, rates, suspensions] = await Promise.all([
      this.agents(),
      this.store.redis.hvals(keys.teams),
      this.orders.rates(),
      this.orders.suspensions(),
    ]);
    const directories = new Map<string, Directory>();
    const of = (tenant: string): Directory => {
      const directory = directories.get(tenant) ?? structuredClone(EMPTY_DIRECTORY);
      directories.set(tenant, directory);
      return directory;
    };
    for (const { tenant, declaration, environment, since, workers, slots } of agents) {
      const capabilities = declaration.capabilities.map(({ name }) => name);
      of(tenant).agents.push({
        ...declaration,
        capabilities,
        environment,
        since,
        online: workers.length > 0,
        workers,
        slots,
      });
    }
    for (const { tenant, team } of teams.map((json) => JSON.parse(json) as TeamRecord)) of(tenant).teams.push(team);
    for (const record of rates) of(record.tenant).rates = record.rates;
    for (const { tenant, key, until } of suspensions) of(tenant).suspensions.push({ key, until });
    return [...directories];
  }

  private async agents(): Promise<(AgentRecord & Served)[]> {
    const { redis } = this.store;
    const [records, workers] = await Promise.all([redis.hgetall(keys.agents), redis.zrange(keys.workers, '0', '-1')]);
    const served = new Map<string, Served>();
    for (const presence of workers.sort()) {
      const entry = served.get(wordOf(presence, 0)) ?? { workers: [], slots: 0 };
      served.set(wordOf(presence, 0), entry);
      entry.workers.push(wordOf(presence, 1));
      entry.slots += Number(wordOf(presence, 2));
    }
    return Object.entries(records).map(([queue, json]) => ({
      ...(JSON.parse(json) as AgentRecord),
      ...(served.get(queue) ?? { workers: [], slots: 0 }),
    }));
  }
}

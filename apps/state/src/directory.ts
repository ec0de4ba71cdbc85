import { Injectable } from '@nestjs/common';
import { FORMAT, queueOf, wordOf } from '#contracts';
import type { AgentListing, Declaration, Directory, Registration, Team } from '#contracts';
import { keys } from './keys.js';
import { Store } from './store.js';

interface AgentRecord {
  format: number;
  tenant: string;
  environment: string;
  declaration: Declaration;
  since: number;
}

interface TeamRecord {
  format: number;
  tenant: string;
  team: Team;
}

/** Declarations and teams last. A worker's presence lasts only while it is renewed. */
@Injectable()
export class DirectoryStore {
  constructor(private readonly store: Store) {}

  async register({ worker, tenant, environment, declarations, ttl }: Registration): Promise<boolean> {
    const { redis } = this.store;
    const now = Date.now();
    await redis.zremrangebyscore(keys.workers, '-inf', now);
    const changes = declarations.map(async (declaration) => {
      const queue = queueOf(tenant, declaration.agent_id, declaration.version, environment);
      if (ttl === 0) return (await redis.zrem(keys.workers, `${queue} ${worker}`)) > 0;
      const stored = await redis.hget(keys.agents, queue);
      const since = stored === null ? now : (JSON.parse(stored) as AgentRecord).since;
      const record = JSON.stringify({ format: FORMAT, tenant, environment, declaration, since } satisfies AgentRecord);
      if (record !== stored) await redis.hset(keys.agents, queue, record);
      return (await redis.zadd(keys.workers, now + ttl, `${queue} ${worker}`)) > 0 || record !== stored;
    });
    return (await Promise.all(changes)).includes(true);
  }

  async putTeam(tenant: string, team: Team): Promise<void> {
    const record: TeamRecord = { format: FORMAT, tenant, team };
    await this.store.redis.hset(keys.teams, JSON.stringify([tenant, team.name]), JSON.stringify(record));
  }

  async listings(tenant: string): Promise<AgentListing[]> {
    return (await this.agents())
      .filter((agent) => agent.tenant === tenant)
      .sort((a, b) => a.declaration.agent_id.localeCompare(b.declaration.agent_id) || b.since - a.since)
      .map(({ declaration, environment, online }) => ({
        ...declaration,
        environment,
        availability: online ? 'online' : 'offline',
      }));
  }

  async directories(): Promise<[string, Directory][]> {
    const [agents, teams] = await Promise.all([this.agents(), this.store.redis.hvals(keys.teams)]);
    const directories = new Map<string, Directory>();
    const of = (tenant: string): Directory => {
      const directory = directories.get(tenant) ?? { agents: [], teams: [] };
      directories.set(tenant, directory);
      return directory;
    };
    for (const { tenant, declaration, environment, since, online } of agents) {
      const capabilities = declaration.capabilities.map(({ name }) => name);
      of(tenant).agents.push({ ...declaration, capabilities, environment, since, online });
    }
    for (const { tenant, team } of teams.map((json) => JSON.parse(json) as TeamRecord)) of(tenant).teams.push(team);
    return [...directories];
  }

  private async agents(): Promise<(AgentRecord & { online: boolean })[]> {
    const { redis } = this.store;
    const [records, workers] = await Promise.all([
      redis.hgetall(keys.agents),
      redis.zrangebyscore(keys.workers, Date.now(), '+inf'),
    ]);
    const served = new Set(workers.map((member) => wordOf(member, 0)));
    return Object.entries(records).map(([queue, json]) => ({
      ...(JSON.parse(json) as AgentRecord),
      online: served.has(queue),
    }));
  }
}

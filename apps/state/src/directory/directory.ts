import { Injectable } from '@nestjs/common';
import { EMPTY_DIRECTORY, FORMAT, type Directory, type Team } from '#contracts';
import { keys } from '../keys.js';
import { Orders } from '../orders.js';
import { Policies } from '../rules/policies.js';
import { Quotas, quotasIn } from '../rules/quotas.js';
import { Store } from '../store.js';
import { Agents } from './agents.js';

interface TeamRecord {
  format: number;
  tenant: string;
  team: Team;
}

/** Each tenant's agents and teams, and what its operators have ordered. */
@Injectable()
export class DirectoryStore {
  constructor(
    private readonly store: Store,
    private readonly agents: Agents,
    private readonly orders: Orders,
    private readonly policies: Policies,
    private readonly quotas: Quotas,
  ) {}

  async putTeam(tenant: string, team: Team): Promise<void> {
    const record: TeamRecord = { format: FORMAT, tenant, team };
    await this.store.redis.hset(keys.teams, JSON.stringify([tenant, team.name]), JSON.stringify(record));
  }

  async directories(): Promise<[string, Directory][]> {
    const [agents, teams, rates, suspensions, policies, quotas] = await Promise.all([
      this.agents.all(),
      this.store.redis.hvals(keys.teams),
      this.orders.rates(),
      this.orders.suspensions(),
      this.policies.latest(),
      this.quotas.bySetter(),
    ]);
    const directories = new Map<string, Directory>();
    const of = (tenant: string): Directory => {
      const directory = directories.get(tenant) ?? structuredClone(EMPTY_DIRECTORY);
      directories.set(tenant, directory);
      return directory;
    };
    for (const { tenant, entry } of agents) of(tenant).agents.push(entry);
    for (const { tenant, team } of teams.map((json) => JSON.parse(json) as TeamRecord)) of(tenant).teams.push(team);
    for (const record of rates) of(record.tenant).rates = record.rates;
    for (const { tenant, key, until } of suspensions) of(tenant).suspensions.push({ key, until });
    for (const [tenant, latest] of policies) of(tenant).policy = latest;
    for (const [tenant, directory] of directories) directory.quotas = quotasIn(quotas, tenant);
    return [...directories];
  }
}

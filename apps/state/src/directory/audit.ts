import { Injectable } from '@nestjs/common';
import { index, range, seesAll, type Audit, type In, type RecentRefusal } from '#contracts';
import { keys } from '../keys.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';
import { Agents } from './agents.js';
import { auditOf } from './findings.js';

/** Reads what commits have counted and noted in each partition. */
@Injectable()
export class Auditor {
  constructor(
    private readonly store: Store,
    private readonly agents: Agents,
    private readonly trees: Trees,
  ) {}

  async audit({ by, agent }: In<'audit'>): Promise<Audit> {
    const { tenant } = by;
    const { redis } = this.store;
    const partitions = range(0, this.store.partitions - 1);
    const entries = (await this.agents.all())
      .filter((one) => one.tenant === tenant && one.entry.agent_id === (agent ?? one.entry.agent_id))
      .map(({ entry }) => entry);
    const indexes = [...new Set(entries.map(({ agent_id }) => index.refusals(tenant, agent_id)))];
    const [tallies, notes] = await Promise.all([
      Promise.all(partitions.map((partition) => redis.hgetall(keys.counts(partition, tenant)))),
      Promise.all(partitions.flatMap((p) => indexes.map((name) => redis.zrange(keys.index(p, name), '0', '-1')))),
    ]);
    const count = (field: string): number => tallies.reduce((sum, tally) => sum + Number(tally[field] ?? 0), 0);
    const refusals = notes.flat().map((note) => JSON.parse(note.slice(note.indexOf(' '))) as RecentRefusal);
    // A refusal names its task, and may quote it.
    const seen = await Promise.all(
      refusals.map(async ({ task_id }) => seesAll(by) || this.trees.isVisible({ by, task_id })),
    );
    return auditOf(
      entries,
      count,
      refusals.filter((_, nth) => seen[nth]),
      Date.now(),
    );
  }
}

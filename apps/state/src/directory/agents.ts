import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { FORMAT, isoTime, queueOf, Refusal, wordOf } from '#contracts';
import type { AgentOrder, Declaration, DirectoryEntry, Out, Registration } from '#contracts';
import { keys } from '../keys.js';
import { Store } from '../store.js';
import { assertRoomForAgents } from './room.js';

interface AgentRecord {
  format: number;
  tenant: string;
  environment: string;
  declaration: Declaration;
  since: number;
}

export interface Registered {
  tenant: string;
  queue: string;
  entry: DirectoryEntry;
}

const digestOf = (declaration: Declaration): string => hash('sha256', JSON.stringify(declaration)).slice(0, 16);

const orderField = (tenant: string, agentId: string, what: 'maintenance' | 'withdrawn'): string =>
  JSON.stringify([tenant, agentId, what]);

/** Declarations last. A worker's presence lasts until it leaves, or the registry finds it expired. */
@Injectable()
export class Agents {
  constructor(private readonly store: Store) {}

  /** A change of load alone is no change: it is frequent, and whoever needs it reads it in time. */
  async register(registration: Registration): Out<'register'> {
    await assertRoomForAgents(this.store.redis, registration);
    const outcomes = await Promise.all(registration.agents.map((agent) => this.registerOne(registration, agent)));
    return { changed: outcomes.includes('changed'), superseded: outcomes.map((outcome) => outcome === 'superseded') };
  }

  /** Where workers of one version declare it differently, the one that joined last holds, for as long as it lives. */
  private async registerOne(
    { worker, tenant, environment, ttl }: Registration,
    { declaration, slots, busy }: Registration['agents'][number],
  ): Promise<'changed' | 'superseded' | undefined> {
    const { redis } = this.store;
    const now = Date.now();
    const queue = queueOf(tenant, declaration.agent_id, declaration.version, environment);
    const presence = `${queue} ${worker} ${slots}`;
    if (ttl === 0) {
      const [left] = await Promise.all([redis.zrem(keys.workers, presence), redis.hdel(keys.reports, presence)]);
      return left > 0 ? 'changed' : undefined;
    }
    const digest = digestOf(declaration);
    const [json, joined] = await Promise.all([
      redis.hget(keys.agents, queue),
      redis.zadd(keys.workers, now + ttl, presence),
      redis.hset(keys.reports, presence, `${busy} ${digest} ${now}`),
    ]);
    const stored = json === null ? undefined : (JSON.parse(json) as AgentRecord);
    const held = stored && digestOf(stored.declaration);
    if (held === digest) return joined > 0 ? 'changed' : undefined;
    if (joined === 0) {
      const reports = Object.entries(await redis.hgetall(keys.reports));
      if (reports.some(([other, report]) => wordOf(other, 0) === queue && wordOf(report, 1) === held))
        return 'superseded';
    }

    const record: AgentRecord = { format: FORMAT, tenant, environment, declaration, since: stored?.since ?? now };
    await redis.hset(keys.agents, queue, JSON.stringify(record));
    return 'changed';
  }

  async expireWorkers(): Promise<boolean> {
    const { redis } = this.store;
    const now = Date.now();
    const expired = await redis.zrangebyscore(keys.workers, '-inf', now);
    if (expired.length === 0) return false;
    await redis.hdel(keys.reports, ...expired);
    // By time and not by name, so that one that has just renewed stays.
    return (await redis.zremrangebyscore(keys.workers, '-inf', now)) > 0;
  }

  async order(order: AgentOrder): Promise<void> {
    const { redis } = this.store;
    const { tenant, agent_id } = order;
    const known = (await this.all()).filter((one) => one.tenant === tenant && one.entry.agent_id === agent_id);
    if (known.length === 0) throw new Refusal('not_found', `There is no agent ${JSON.stringify(agent_id)}`);
    const maintenance = orderField(tenant, agent_id, 'maintenance');
    const withdrawn = orderField(tenant, agent_id, 'withdrawn');
    if (order.order === 'maintain') await redis.hset(keys.agentOrders, maintenance, JSON.stringify(order.reason));
    if (order.order === 'resume') await redis.hdel(keys.agentOrders, maintenance);
    if (!('version' in order)) return;

    const versions = [...new Set(known.map(({ entry }) => entry.version))];
    const named = known.filter(({ entry }) => entry.version === order.version);
    const which = `version ${JSON.stringify(order.version)} of "${agent_id}"`;
    if (named.length === 0) throw new Refusal('not_found', `There is no ${which} (known: ${versions.join(', ')})`);
    if (order.order === 'use') {
      await redis.hset(keys.agentOrders, withdrawn, JSON.stringify(versions.filter((one) => one !== order.version)));
    } else if (named.some(({ entry }) => entry.online)) {
      throw new Refusal('forbidden_move', `Workers are serving ${which}. Stop them first.`);
    } else {
      await redis.hdel(keys.agents, ...named.map(({ queue }) => queue));
      const left = known.filter((one) => !named.includes(one)).map(({ entry }) => entry);
      // A rollback ends with the version that it went to.
      const still = left.every((entry) => entry.withdrawn) ? [] : left.filter((entry) => entry.withdrawn);
      await redis.hset(keys.agentOrders, withdrawn, JSON.stringify(still.map(({ version }) => version)));
      if (left.length === 0) await redis.hdel(keys.agentOrders, maintenance, withdrawn);
    }
  }

  async workers(tenant: string): Out<'workers'> {
    const { redis } = this.store;
    const [records, presences, reports] = await Promise.all([
      redis.hgetall(keys.agents),
      redis.zrange(keys.workers, '0', '-1'),
      redis.hgetall(keys.reports),
    ]);
    const agents = new Map(Object.entries(records).map(([queue, json]) => [queue, JSON.parse(json) as AgentRecord]));
    return presences.flatMap((presence) => {
      const [queue = '', worker_id = '', slots] = presence.split(' ');
      const [busy = 0, , seen] = reports[presence]?.split(' ') ?? [];
      const agent = agents.get(queue);
      if (agent?.tenant !== tenant) return [];
      const { agent_id, version } = agent.declaration;
      const last_seen_at = seen === undefined ? null : isoTime(Number(seen));
      const { environment } = agent;
      return { worker_id, agent_id, version, environment, slots: Number(slots), busy: Number(busy), last_seen_at };
    });
  }

  async all(): Promise<Registered[]> {
    const { redis } = this.store;
    const [records, presences, reports, orders] = await Promise.all([
      redis.hgetall(keys.agents),
      redis.zrange(keys.workers, '0', '-1'),
      redis.hgetall(keys.reports),
      redis.hgetall(keys.agentOrders),
    ]);
    const served = new Map<string, string[]>(Object.keys(records).map((queue) => [queue, []]));
    for (const presence of presences.sort()) served.get(wordOf(presence, 0))?.push(presence);

    return Object.entries(records).map(([queue, json]) => {
      const { tenant, environment, declaration, since } = JSON.parse(json) as AgentRecord;
      const ordered = (what: 'maintenance' | 'withdrawn'): unknown =>
        JSON.parse(orders[orderField(tenant, declaration.agent_id, what)] ?? 'null') ?? undefined;
      const present = served.get(queue) ?? [];
      const slots = present.reduce((sum, presence) => sum + Number(wordOf(presence, 2)), 0);
      const running = present.reduce((sum, presence) => sum + Number(wordOf(reports[presence] ?? '', 0)), 0);
      const entry: DirectoryEntry = {
        ...declaration,
        environment,
        since,
        online: present.length > 0,
        maintenance: ordered('maintenance') as string | undefined,
        withdrawn: (ordered('withdrawn') as string[] | undefined)?.includes(declaration.version) || undefined,
        workers: present.map((presence) => wordOf(presence, 1)),
        slots,
        load: slots > 0 ? Math.min(1, running / slots) : 0,
      };
      return { tenant, queue, entry };
    });
  }
}

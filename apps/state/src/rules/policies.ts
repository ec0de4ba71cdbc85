import { Injectable } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { FORMAT, isoTime, type In, type Out, type PolicyVersion } from '#contracts';
import { Store, type Script } from '../store.js';
import { keys } from './keys.js';

const APPEND = `
  if redis.call('LLEN', KEYS[2]) + 1 ~= tonumber(ARGV[2]) then return 0 end
  redis.call('RPUSH', KEYS[2], ARGV[3])
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
  return 1`;

function parse(json: string): PolicyVersion {
  const { format, ...version } = JSON.parse(json) as PolicyVersion & { format: number };
  return version;
}

/** Every version of each tenant's policy. None is ever changed or removed, as runs name them. */
@Injectable()
export class Policies {
  private readonly append: Script<number>;

  constructor(private readonly store: Store) {
    this.append = store.script('appendPolicy', 2, APPEND);
  }

  async put({ tenant, user, policy }: In<'putPolicy'>): Out<'putPolicy'> {
    for (;;) {
      const json = await this.store.redis.hget(keys.policies, tenant);
      const latest = json === null ? undefined : parse(json);
      if (latest && stringify(latest.policy) === stringify(policy)) return latest;
      const next = { version: (latest?.version ?? 0) + 1, applied_at: isoTime(Date.now()), applied_by: user, policy };
      const record = JSON.stringify({ format: FORMAT, ...next });
      if (await this.append(keys.policies, keys.versions(tenant), tenant, next.version, record)) return next;
    }
  }

  async get({ tenant, version = 0 }: In<'policy'>): Out<'policy'> {
    const json = await this.store.redis.lindex(keys.versions(tenant), version - 1);
    return json === null ? null : parse(json);
  }

  async versions({ tenant, limit, before = Infinity }: In<'policyVersions'>): Out<'policyVersions'> {
    const { redis } = this.store;
    const newest = Math.min(before - 1, await redis.llen(keys.versions(tenant)));
    const oldest = Math.max(1, newest - limit + 1);
    const records = newest > 0 ? await redis.lrange(keys.versions(tenant), oldest - 1, newest - 1) : [];
    const items = records.map(parse).map(({ policy, ...rest }) => rest);
    return { items: items.reverse(), next_cursor: oldest > 1 ? String(oldest) : null };
  }

  async latest(): Promise<[tenant: string, PolicyVersion][]> {
    return Object.entries(await this.store.redis.hgetall(keys.policies)).map(([tenant, json]) => [tenant, parse(json)]);
  }
}

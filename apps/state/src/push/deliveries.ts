import { randomInt, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { partitionOf, PUSH_DUE, range, rootOf } from '#contracts';
import type { Delivery, In, Out, PushProgress, Webhook } from '#contracts';
import { Mesh } from '#service';
import { partitionPrefix } from '../keys.js';
import { Store, type Script } from '../store.js';
import { GATHER, PUSH_FUNCTIONS } from './places.js';

const START = `local prefix = KEYS[1] ${PUSH_FUNCTIONS}
  local due, now = prefix .. 'pushes-due', clock()`;

// A lease is a later time in the same index, so one that is not renewed falls due by itself.
const TAKE = `${START}
  local lease, ttl, limit, taken = ARGV[1], ARGV[2], ARGV[3], {}
  for i, name in ipairs(redis.call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, limit)) do
    local push = prefix .. 'push:' .. name
    redis.call('HSET', push, 'lease', lease, 'changed', 0)
    redis.call('ZADD', due, now + ttl, name)
    taken[i] = {name, unpack(redis.call('HMGET', push, 'webhook', 'progress'))}
  end
  local first = redis.call('ZRANGE', due, 0, 0, 'WITHSCORES')[2]
  return {taken, first and math.max(0, first - now) or false}`;

const UNDER_LEASE = `${START}
  local root, name = ARGV[1], ARGV[2]
  local push = prefix .. 'push:' .. name
  if redis.call('HGET', push, 'lease') ~= ARGV[3] then return end`;

const RENEW = `${UNDER_LEASE}
  redis.call('ZADD', due, now + ARGV[4], name)`;

// Answers with when it is due again, if it is.
const SETTLE = `${UNDER_LEASE}
  local wait = tonumber(ARGV[5]) or (redis.call('HGET', push, 'changed') == '1' and ${GATHER})
  redis.call('HSET', push, 'lease', '', 'progress', ARGV[4])
  if wait then redis.call('ZADD', due, now + wait, name) else redis.call('ZREM', due, name) end
  return wait`;

type Taken = [name: string, webhook: string, progress: string | null];

/** Hands the webhooks that are due to gateways, each to one at a time. */
@Injectable()
export class PushDeliveries {
  private readonly takeScript: Script<[taken: Taken[], wait: number | null]>;
  private readonly renewScript: Script<null>;
  private readonly settleScript: Script<number | null>;
  private readonly dropScript: Script<null>;

  constructor(
    private readonly store: Store,
    private readonly mesh: Mesh,
  ) {
    this.takeScript = store.script('takePushes', 1, TAKE);
    this.renewScript = store.script('renewPush', 1, RENEW);
    this.settleScript = store.script('settlePush', 1, SETTLE);
    this.dropScript = store.script('dropPush', 1, `${UNDER_LEASE} drop_push(root, name)`);
  }

  async take({ limit, ttl }: In<'takePushes'>): Out<'takePushes'> {
    const { partitions } = this.store;
    const lease = randomUUID();
    const deliveries: Delivery[] = [];
    const waits: number[] = [];
    // From anywhere, so that a busy partition does not starve the later ones.
    const first = randomInt(partitions);
    for (const nth of range(first, first + partitions - 1)) {
      const [taken, wait] = await this.takeScript(
        partitionPrefix(nth % partitions),
        lease,
        ttl,
        limit - deliveries.length,
      );
      if (wait !== null) waits.push(wait);
      for (const [name, webhook, progress] of taken) {
        const known = progress === null ? { told: [] } : (JSON.parse(progress) as PushProgress);
        deliveries.push({ ...(JSON.parse(webhook) as Webhook), name, lease, progress: known });
      }
    }
    return { deliveries, wait: waits.length > 0 ? Math.min(...waits) : null };
  }

  async renew({ leases, ttl }: In<'renewPushes'>): Promise<void> {
    await Promise.all(leases.map(({ name, lease }) => this.run(this.renewScript, name, lease, ttl)));
  }

  async settle({ name, lease, ...outcome }: In<'settlePush'>): Promise<void> {
    const wait = await ('remove' in outcome
      ? this.run(this.dropScript, name, lease)
      : this.run(this.settleScript, name, lease, JSON.stringify(outcome.progress), outcome.wait ?? ''));
    if (wait !== null) this.mesh.broadcast(PUSH_DUE, wait);
  }

  private run<T>(script: Script<T>, name: string, ...rest: (string | number)[]): Promise<T> {
    return script(partitionPrefix(partitionOf(name, this.store.partitions)), rootOf(name), name, ...rest);
  }
}

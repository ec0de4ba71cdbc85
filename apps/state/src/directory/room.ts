import type { Redis } from 'ioredis';
import { MAX_AGENTS, Refusal } from '#contracts';
import { keys } from '../keys.js';

/** Registrations that come at the same moment may all find room. */
export async function assertRoomForAgent(redis: Redis, tenant: string): Promise<void> {
  if ((await redis.hlen(keys.agents)) < MAX_AGENTS) return;
  const records = await redis.hvals(keys.agents);
  if (records.filter((json) => (JSON.parse(json) as { tenant: string }).tenant === tenant).length < MAX_AGENTS) return;
  const way = 'Remove old ones with "handbrain agents forget"';
  throw new Refusal('too_large', `The tenant has ${MAX_AGENTS} versions of agents already, which is the limit. ${way}`);
}

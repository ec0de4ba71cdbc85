import { MAX_AGENTS, queueOf, Refusal, type Registration } from '#contracts';
import { keys } from '../keys.js';
import type { RedisClient } from '../redis/connection.js';

/** Only a new version needs room. Registrations that come at the same moment may all find it. */
export async function assertRoomForAgents(
  redis: RedisClient,
  { tenant, environment, agents, ttl }: Registration,
): Promise<void> {
  if (ttl === 0 || (await redis.hlen(keys.agents)) + agents.length <= MAX_AGENTS) return;
  const queues = agents.map(({ declaration }) =>
    queueOf(tenant, declaration.agent_id, declaration.version, environment),
  );
  const fresh = (await Promise.all(queues.map((queue) => redis.hexists(keys.agents, queue)))).filter((found) => !found);
  if (fresh.length === 0) return;
  const records = await redis.hvals(keys.agents);
  const held = records.filter((json) => (JSON.parse(json) as { tenant: string }).tenant === tenant);
  if (held.length + fresh.length <= MAX_AGENTS) return;
  throw new Refusal(
    'too_large',
    `The tenant has ${held.length} versions of agents, and the limit is ${MAX_AGENTS}. Remove old ones with "handbrain agents forget"`,
  );
}

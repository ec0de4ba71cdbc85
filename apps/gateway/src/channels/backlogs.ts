import { isoTime, keyText, queueOf } from '#contracts';
import type { AgentBacklog, Backlog, Backlogs, ChannelBacklog, ChannelClass, ChannelKey } from '#contracts';
import type { DirectoryEntry, PartitionBacklogs, Suspension, SuspensionView } from '#contracts';

export type Waiting = Pick<ChannelClass, 'backlog' | 'deepest' | 'oldest' | 'suspensions'>;

export const suspensionView = ({ key, until }: Suspension): SuspensionView => ({
  key,
  until: until === null ? null : isoTime(until),
});

export const distinct = (names: string[]): string[] => [...new Set(names)].sort();

/** A key without its second part covers all of that user's or session's channels. */
const covers = (wide: ChannelKey, key: ChannelKey): boolean =>
  Object.entries(wide).every(([part, value]) => key[part as keyof ChannelKey] === value);

/** A user's channel spans partitions, so its parts are added up. */
function merge(parts: Backlog[]): Backlog[] {
  const merged = new Map<string, Backlog>();
  for (const part of parts) {
    const other = merged.get(keyText(part.key));
    merged.set(keyText(part.key), {
      ...(other && other.oldest_at <= part.oldest_at ? other : part),
      backlog: (other?.backlog ?? 0) + part.backlog,
      consumers: distinct([...(other?.consumers ?? []), ...part.consumers]),
    });
  }
  return [...merged.values()];
}

const ageOf = (time: number, now: number): number => Math.max(0, now - time);

/** What waits in a class, from each partition's part of it. Of two channels as deep, the older comes first. */
export function waitingIn(parts: Backlogs[], suspensions: Suspension[], limit: number): Waiting {
  const now = Date.now();
  const inForce = suspensions.filter(({ until }) => until === null || until > now);
  const top = (sorted: Backlog[]): ChannelBacklog[] =>
    sorted.slice(0, limit).map(({ key, backlog, oldest_at, task_id, owner, consumers }) => ({
      key,
      backlog,
      age_ms: ageOf(oldest_at, now),
      task_id,
      owner,
      consumers,
      suspended: inForce.some((suspension) => covers(suspension.key, key)),
    }));
  const byAge = merge(parts.flatMap(({ channels }) => channels)).sort((a, b) => a.oldest_at - b.oldest_at);
  return {
    backlog: parts.reduce((sum, { total }) => sum + total, 0),
    deepest: top(byAge.toSorted((a, b) => b.backlog - a.backlog)),
    oldest: top(byAge),
    suspensions: inForce.map(suspensionView),
  };
}

/** Every partition tells of all its work queues, so these counts are whole. */
export function waitingFor(agents: DirectoryEntry[], tenant: string, owners: PartitionBacklogs[]): AgentBacklog[] {
  const now = Date.now();
  const totals = new Map<string, { backlog: number; age_ms: number }>();
  for (const part of owners.flatMap(({ queues }) => queues)) {
    const { backlog = 0, age_ms = 0 } = totals.get(part.queue) ?? {};
    totals.set(part.queue, { backlog: backlog + part.backlog, age_ms: Math.max(age_ms, ageOf(part.oldest_at, now)) });
  }
  return agents
    .flatMap(({ agent_id, version, environment, workers }) => {
      const total = totals.get(queueOf(tenant, agent_id, version, environment));
      return total ? { agent_id, version, environment, ...total, consumers: workers } : [];
    })
    .sort((a, b) => b.age_ms - a.age_ms);
}

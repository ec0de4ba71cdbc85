import { keyText, type Backlog, type Backlogs, type ChannelBacklog, type ChannelKey } from '#contracts';

export const distinct = (names: string[]): string[] => [...new Set(names)].sort();

/** A key without its second part covers all of that user's or session's channels. */
const covers = (wide: ChannelKey, key: ChannelKey): boolean =>
  Object.entries(wide).every(([part, value]) => key[part as keyof ChannelKey] === value);

/** A user's channel spans partitions, so its parts are added up. */
function merge(parts: Backlog[]): Backlog[] {
  const merged = new Map<string, Backlog>();
  for (const part of parts) {
    const { backlog = 0, oldest_at = Infinity, consumers = [] } = merged.get(keyText(part.key)) ?? {};
    merged.set(keyText(part.key), {
      key: part.key,
      backlog: backlog + part.backlog,
      oldest_at: Math.min(oldest_at, part.oldest_at),
      consumers: distinct([...consumers, ...part.consumers]),
    });
  }
  return [...merged.values()];
}

/** The deepest channels of a class, from each partition's. Of two as deep, the older comes first. */
export function deepestOf(parts: Backlogs[], suspended: ChannelKey[], limit: number, now: number): ChannelBacklog[] {
  return merge(parts.flatMap(({ deepest }) => deepest))
    .sort((a, b) => b.backlog - a.backlog || a.oldest_at - b.oldest_at)
    .slice(0, limit)
    .map(({ key, backlog, oldest_at, consumers }) => ({
      key,
      backlog,
      age_ms: Math.max(0, now - oldest_at),
      consumers,
      suspended: suspended.some((wide) => covers(wide, key)),
    }));
}

import { isoTime, keyText } from '#contracts';
import type { Backlog, Backlogs, ChannelClass, ChannelKey, Suspension, SuspensionView } from '#contracts';

export type Waiting = Pick<ChannelClass, 'backlog' | 'deepest' | 'suspensions'>;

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

/** What waits in a class, from each partition's part of it. Of two channels as deep, the older comes first. */
export function waitingIn(parts: Backlogs[], suspensions: Suspension[], limit: number): Waiting {
  const now = Date.now();
  const inForce = suspensions.filter(({ until }) => until === null || until > now);
  return {
    backlog: parts.reduce((sum, { total }) => sum + total, 0),
    deepest: merge(parts.flatMap(({ deepest }) => deepest))
      .sort((a, b) => b.backlog - a.backlog || a.oldest_at - b.oldest_at)
      .slice(0, limit)
      .map(({ key, backlog, oldest_at, consumers }) => ({
        key,
        backlog,
        age_ms: Math.max(0, now - oldest_at),
        consumers,
        suspended: inForce.some((suspension) => covers(suspension.key, key)),
      })),
    suspensions: inForce.map(suspensionView),
  };
}

import { hash } from 'node:crypto';

// After a retry a conversation may take another way, and meet what the first way has stored. So a call is named by
// what it asks, and never by its place.

export const digest = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 16);

/** Names the calls of one conversation. The same call may be made again, and is then another. */
export function naming(): (kind: string, asked: unknown) => string {
  const counts = new Map<string, number>();
  return (kind, asked) => {
    const name = `${kind} ${digest(asked)}`;
    const nth = (counts.get(name) ?? 0) + 1;
    counts.set(name, nth);
    return nth === 1 ? name : `${name} ${nth}`;
  };
}

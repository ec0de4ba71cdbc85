import { jsonBytes, Refusal, type Page, type TaskSearch } from '#contracts';
import type { RedisClient } from '../redis/connection.js';

const STEP = 100;
/** A page ends early, with a cursor, after looking at this many tasks or gathering this many bytes. */
const MAX_SCANNED = 5000;
const MAX_PAGE_BYTES = 8 << 20;
/** The leg, and the place in it up to which all is listed: an index member, and perhaps a place within its task. */
const CURSOR = /^(\d)_([0-9a-z]+_[0-9a-z-]+(?:_[0-9a-z]+)?)$/;

/** One stretch of a list. */
export interface Leg<Item> {
  /** The next members of its indexes, in its order. */
  members: (last: string | undefined) => Promise<string[]>;
  /** What a member adds to the list. Several items each need a place of their own, the highest first. */
  read: (member: string) => Promise<{ item: Item; place?: string }[]>;
  /** Whether it has read enough for one page. */
  isSpent?: () => boolean;
}

type Order = TaskSearch['order'];

export function membersOf(redis: RedisClient, sources: string[], order?: Order): Leg<unknown>['members'] {
  const isRising = order === 'oldest';
  const next = (key: string, last?: string): Promise<string[]> =>
    isRising
      ? redis.zrangebylex(key, last === undefined ? '-' : `(${last}`, '+', 'LIMIT', 0, STEP)
      : redis.zrevrangebylex(key, last === undefined ? '+' : `(${last}`, '-', 'LIMIT', 0, STEP);
  return async (last) => {
    const lists = await Promise.all(sources.map((key) => next(key, last)));
    // A task that changes state meanwhile may be in two.
    const rising = [...new Set(lists.flat())].sort();
    return (isRising ? rising : rising.reverse()).slice(0, STEP);
  };
}

/** For tasks that are listed in each of several ways. It takes the way that lists the fewest. */
export function inShortest(redis: RedisClient, ways: string[][], order?: Order): Leg<unknown>['members'] {
  const sizeOf = async (sources: string[]): Promise<number> =>
    (await Promise.all(sources.map((key) => redis.zcard(key)))).reduce((sum, size) => sum + size, 0);
  let members: Leg<unknown>['members'] | undefined;
  return async (last) => {
    if (!members) {
      const sizes = ways.length > 1 ? await Promise.all(ways.map(sizeOf)) : [0];
      members = membersOf(redis, ways[sizes.indexOf(Math.min(...sizes))] ?? [], order);
    }
    return members(last);
  };
}

function readCursor(cursor: string | undefined): { leg: number; before?: string } {
  if (cursor === undefined) return { leg: 0 };
  const [, leg, before] = CURSOR.exec(cursor) ?? [];
  if (!before) throw new Refusal('invalid_request', 'cursor is not one that a list gave');
  return { leg: Number(leg), before: before.replaceAll('_', ' ') };
}

/** One page of what the legs hold, one leg after the other. */
export async function walk<Item>(legs: Leg<Item>[], limit: number, cursor?: string): Promise<Page<Item>> {
  const start = readCursor(cursor);
  const items: Item[] = [];
  let [bytes, scanned] = [0, 0];
  let reached = cursor ?? '';
  let lastItem = reached;
  const upTo = (place: string): Page<Item> => ({ items, next_cursor: place.replaceAll(' ', '_') });
  for (const [nth, leg] of [...legs.entries()].slice(start.leg)) {
    let before = nth === start.leg ? start.before : undefined;
    for (let more = true; more;) {
      if (scanned >= MAX_SCANNED || leg.isSpent?.()) return upTo(reached);
      const members = await leg.members(before);
      const found = await Promise.all(members.map(leg.read));
      for (const [i, member] of members.entries()) {
        for (const { item, place } of found[i] ?? []) {
          const position = place === undefined ? member : `${member} ${place}`;
          if (place !== undefined && before !== undefined && position >= before) continue;
          // Not what was passed over since, which may be another user's.
          if (items.length === limit || bytes > MAX_PAGE_BYTES) return upTo(lastItem);
          items.push(item);
          bytes += jsonBytes(item);
          lastItem = `${nth} ${position}`;
        }
        before = member;
        reached = `${nth} ${member}`;
      }
      scanned += members.length;
      more = members.length === STEP;
    }
  }
  return { items, next_cursor: null };
}

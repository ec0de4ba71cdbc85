import { isTaskId, Refusal, sortable, unpackAct } from '#contracts';
import type { ActFilter, AuditEntry, In, Page } from '#contracts';
import type { RedisClient } from '../redis/connection.js';

const STEP = 250;
/** A page ends early, with a cursor, after looking at this many acts. */
const MAX_SCANNED = 20_000;
/** The id of the last act that was looked at. */
const CURSOR = /^[0-9a-z]{14}$/;

/** An action also stands for those below it, and a root for its tree. */
function matches(act: AuditEntry, { action, target, ...exact }: ActFilter): boolean {
  const isOfTree = target !== undefined && isTaskId(target) && act.target?.startsWith(`${target}-`) === true;
  return (
    (action === undefined || `${act.action}.`.startsWith(`${action}.`)) &&
    (target === undefined || act.target === target || isOfTree) &&
    Object.entries(exact).every(([field, wanted]) => act[field as keyof typeof exact] === wanted)
  );
}

/** The acts of all sources between two bounds, newest first. */
async function* merged(redis: RedisClient, sources: string[], max: string, min: string): AsyncGenerator<string[]> {
  for (;;) {
    const lists = await Promise.all(sources.map((key) => redis.zrevrangebylex(key, max, min, 'LIMIT', 0, STEP)));
    // Below the end of a full list, its source may have acts that were not read.
    const horizon = lists
      .flatMap((list) => list[STEP - 1] ?? [])
      .sort()
      .at(-1);
    yield lists
      .flat()
      .filter((member) => member >= (horizon ?? ''))
      .sort()
      .reverse();
    if (horizon === undefined) return;
    max = `(${horizon}`;
  }
}

export async function readTrail(
  redis: RedisClient,
  sources: string[],
  request: In<'auditTrail'>,
): Promise<Page<AuditEntry>> {
  const { filter, since = 0, until, limit, cursor } = request;
  if (cursor !== undefined && !CURSOR.test(cursor))
    throw new Refusal('invalid_request', 'cursor is not one that the trail gave');
  const before = cursor ?? (until === undefined ? undefined : sortable(until + 1));
  const items: AuditEntry[] = [];
  let [scanned, reached] = [0, ''];
  for await (const members of merged(redis, sources, before ? `(${before}` : '+', `[${sortable(since)}`)) {
    for (const act of members.map(unpackAct)) {
      const wanted = matches(act, filter);
      if (++scanned > MAX_SCANNED || (wanted && items.length === limit)) return { items, next_cursor: reached };
      if (wanted) items.push(act);
      reached = act.id;
    }
  }
  return { items, next_cursor: null };
}

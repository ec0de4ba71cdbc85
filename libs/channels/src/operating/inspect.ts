import type { Backlog, Inspection } from '../api.js';
import type { ChannelClass } from '../channel-class.js';
import { passingConsumer } from '../consuming/feed.js';
import { cursorOf, isLeased, readPlace } from '../consuming/place.js';
import { tokenIn } from '../keys.js';
import { NEVER } from '../options.js';
import { clockOf, ifMissing } from '../stream.js';
import { readOrders } from './orders.js';

interface Depth {
  partition: number;
  token: string;
  /** All that waits comes after this sequence. */
  cursor: number;
  messages: number;
  until: number;
}

/** How many undelivered messages of a partition are counted by key. */
const MAX_COUNTED = 20_000;

export async function inspect(
  of: ChannelClass,
  group: string,
  partitions: number[],
  limit: number,
  keyOf: (token: string) => string,
): Promise<Inspection> {
  const now = clockOf(await of.ensure());
  const owners: Inspection['partitions'] = [];
  let [deepest, oldest]: [Depth[], Depth[]] = [[], []];
  for (const partition of partitions) {
    const { owner, messages, depths } = await survey(of, group, partition, now);
    owners.push({ partition, owner, messages });
    deepest = [...deepest, ...depths].sort((a, b) => b.messages - a.messages).slice(0, limit);
    // The partitions share one stream, so a lower sequence came earlier.
    const waiting = depths.filter((depth) => depth.messages > 0);
    oldest = [...oldest, ...waiting].sort((a, b) => a.cursor - b.cursor).slice(0, limit);
  }
  const described = new Map<Depth, Backlog>();
  for (const depth of new Set([...deepest, ...oldest]))
    described.set(depth, { key: keyOf(depth.token), ...(await describe(of, depth, now)) });
  const backlogsOf = (depths: Depth[]): Backlog[] => depths.flatMap((depth) => described.get(depth) ?? []);
  return {
    partitions: owners,
    backlogs: backlogsOf(deepest),
    oldest: backlogsOf(oldest).sort((a, b) => b.age_ms - a.age_ms),
  };
}

async function survey(
  of: ChannelClass,
  group: string,
  partition: number,
  now: number,
): Promise<{ owner: string | null; messages: number; depths: Depth[] }> {
  const orders = await readOrders(of, { group, partition });
  const place = await readPlace(of, group, partition);
  const depths = new Map<string, Depth>();
  const depthOf = (token: string): Depth => {
    const depth = depths.get(token) ?? { partition, token, cursor: cursorOf(place, token), messages: 0, until: 0 };
    depths.set(token, depth);
    return depth;
  };
  let messages = 0;
  for (const [token, [, waiting, until]] of place.marks) {
    Object.assign(depthOf(token), { messages: waiting, until });
    messages += waiting;
  }
  for (const { token, until } of orders) depthOf(token).until = until;
  messages += await undelivered(of, partition, place.delivered, (token, seq) => {
    const depth = depthOf(token);
    if (depth.messages++ === 0) depth.cursor = seq - 1;
  });
  return {
    owner: place.last && isLeased(place.last, now) ? place.last.owner : null,
    messages,
    depths: [...depths.values()].filter((depth) => depth.messages > 0 || depth.until > Date.now()),
  };
}

/** Resolves to how many messages follow a sequence, and calls `count` for the first of them. */
async function undelivered(
  of: ChannelClass,
  partition: number,
  after: number,
  count: (token: string, seq: number) => void,
): Promise<number> {
  const { name, client, manager } = of.messages;
  const filter = of.subject(partition);
  if (!(await of.messages.get(filter, after + 1))) return 0;
  const { consumers } = await manager;
  const info = await consumers.add(name, { ...passingConsumer(filter, after), headers_only: true });
  try {
    const max_messages = Math.min(info.num_pending, MAX_COUNTED);
    const consumer = client.consumers.getConsumerFromInfo(info);
    const batch = max_messages > 0 ? await consumer.fetch({ max_messages, expires: 2000 }) : [];
    for await (const { subject, seq } of batch) count(tokenIn(subject), seq);
    return info.num_pending;
  } finally {
    await consumers.delete(name, info.name).catch(ifMissing);
  }
}

async function describe(of: ChannelClass, depth: Depth, now: number): Promise<Omit<Backlog, 'key'>> {
  const { partition, token, cursor, messages, until } = depth;
  const oldest = messages > 0 ? await of.messages.get(of.subject(partition, token), cursor + 1) : undefined;
  const suspended = until > Date.now();
  return {
    messages,
    age_ms: Math.max(now - (oldest?.time.getTime() ?? now), 0),
    suspended,
    suspended_until: suspended && until < NEVER ? new Date(until).toISOString() : null,
  };
}

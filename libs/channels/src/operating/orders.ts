import type { ChannelClass } from '../channel-class.js';
import { isLeased, lastEntry } from '../consuming/place.js';
import { clockOf } from '../stream.js';
import { pause } from '../timing.js';

/** An operator's order to suspend a key until a time, or with 0 to resume it. It is stored until it is obeyed. */
interface Order {
  token: string;
  until: number;
}

interface Address {
  group: string;
  partition: number;
}

const subjectOf = (of: ChannelClass, { group, partition }: Address): string =>
  of.stateSubject('order', group, partition);

/** Resolves once the order is in effect, or there is no owner. The next one obeys it before it starts a handler. */
export async function giveOrder(of: ChannelClass, group: string, order: Order): Promise<void> {
  const partition = of.partitionOf(order.token);
  const subject = subjectOf(of, { group, partition });
  const seq = await of.state.store(subject, order);
  for (let wait = 5; ; wait = Math.min(wait * 2, 250)) {
    of.nats.publish(of.newsSubject(group, partition));
    await pause(wait);
    if ((await of.state.get(subject, seq))?.seq !== seq) return;
    const now = clockOf(await of.ensure());
    if (!isLeased(await lastEntry(of, group, partition), now)) return;
  }
}

export async function readOrders(of: ChannelClass, address: Address): Promise<(Order & { seq: number })[]> {
  const stored = await of.state.page(subjectOf(of, address), 1, Infinity);
  return stored.map((message) => ({ ...message.json<Order>(), seq: message.seq }));
}

export async function clearOrders(of: ChannelClass, address: Address, through: number): Promise<void> {
  await of.state.purge(through, subjectOf(of, address));
}

import type { DeadLetter, Group } from '../api.js';
import type { ChannelClass } from '../channel-class.js';
import { isLeased, lastEntry } from '../consuming/place.js';
import { ChannelError } from '../error.js';
import { keyOf, tokenOf } from '../keys.js';
import { checkOptions, countIn, endOf } from '../options.js';
import type { Sender } from '../sender.js';
import { clockOf } from '../stream.js';
import { DeadLetters } from './dead-letters.js';
import { inspect } from './inspect.js';
import { giveOrder } from './orders.js';

/** Runs a call against a broker that is ready for it. */
export type Guard = <T>(call: () => Promise<T>) => Promise<T>;

export function groupOf<Data>(of: ChannelClass, group: string, sender: Sender, guard: Guard): Group<Data> {
  const letters = new DeadLetters(of, group, keyOf, (subject, data, headers) => sender.send(subject, data, headers));
  return {
    suspend: (key, duration) => guard(() => giveOrder(of, group, { token: tokenOf(key), until: endOf(duration) })),
    resume: (key) => guard(() => giveOrder(of, group, { token: tokenOf(key), until: 0 })),
    deadLetters: (page) => guard(() => letters.list(page) as Promise<DeadLetter<Data>[]>),
    replay: (id) => guard(() => letters.replay(id)),
    discard: (id) => guard(() => letters.discard(id)),
    inspect: (options = {}) =>
      guard(() => {
        checkOptions('inspect', options, ['limit']);
        return inspect(of, group, of.partitions, countIn('limit', options.limit ?? 20, 10_000), keyOf);
      }),
    remove: () => guard(() => remove(of, group)),
  };
}

async function remove(of: ChannelClass, group: string): Promise<void> {
  const now = clockOf(await of.ensure());
  const entries = await Promise.all(of.partitions.map((partition) => lastEntry(of, group, partition)));
  const held = entries.find((entry) => isLeased(entry, now));
  if (held) throw new ChannelError('group_in_use', `The group ${group} still has a member: ${held.owner}`);
  const { streams } = await of.state.manager;
  const all = [
    of.stateSubject('order', group, '*'),
    of.stateSubject('dead', group),
    of.stateSubject('place', group, '*'),
  ];
  for (const filter of all) await streams.purge(of.state.name, { filter });
}

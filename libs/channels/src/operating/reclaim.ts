import type { ChannelClass } from '../channel-class.js';
import { cursorOf, lastEntry, listGroups, readPlace } from '../consuming/place.js';
import { clockOf } from '../stream.js';

/** Purges what every group is past and is older than the retention. With no group, nothing is. */
export async function reclaim(of: ChannelClass): Promise<void> {
  const { messages, state } = of;
  const info = await of.ensure();
  const cutoff = clockOf(info) - of.settings.retention;
  const trims = of.stateSubject('trimmed', '*');
  if (await state.get(trims, 1)) await state.purge(await state.storedBy(cutoff, await state.open({})), trims);

  const old = await messages.storedBy(cutoff, info);
  const groups = info.state.messages > 0 && old >= info.state.first_seq ? await listGroups(of) : [];
  if (groups.length === 0) return;
  const spent: number[] = [];
  for (const partition of of.partitions) {
    const entries = await Promise.all(groups.map((group) => lastEntry(of, group, partition)));
    const floor = Math.min(...entries.map((entry) => (entry?.stream === of.id ? entry.floor : 0)));
    const needed = floor < old ? await messages.get(of.subject(partition), floor + 1) : undefined;
    spent.push(Math.min(old, (needed?.seq ?? Infinity) - 1));
  }
  // Without a filter the broker drops whole files. With one it visits each message.
  const common = Math.min(...spent);
  await messages.purge(common);
  for (const [partition, through] of spent.entries()) {
    const first = through > common ? await messages.get(of.subject(partition), common + 1) : undefined;
    if (first && first.seq <= through) await messages.purge(through, of.subject(partition));
  }
}

/** Purges what every group has consumed of one key, however young: its capacity counts those messages too. */
export async function trim(of: ChannelClass, token: string): Promise<'trimmed' | 'unconsumed' | 'no_group'> {
  const partition = of.partitionOf(token);
  const subject = of.subject(partition, token);
  const places = await Promise.all((await listGroups(of)).map((group) => readPlace(of, group, partition)));
  if (places.length === 0) return 'no_group';
  const [first, last] = await Promise.all([of.messages.get(subject, 1), of.messages.last(subject)]);
  const through = Math.min(last?.seq ?? 0, ...places.map((place) => cursorOf(place, token)));
  if (!first || first.seq > through) return 'unconsumed';
  // Readers must be able to learn of it, so it is noted first.
  await of.state.store(of.stateSubject('trimmed', token), { stream: of.id, through }, { 'Nats-Rollup': 'sub' });
  await of.messages.purge(through, subject);
  return 'trimmed';
}

/** How far a key was trimmed within the retention, or 0. */
export async function trimmedThrough(of: ChannelClass, token: string): Promise<number> {
  const note = (await of.state.last(of.stateSubject('trimmed', token)))?.json<{ stream: string; through: number }>();
  return note?.stream === of.id ? note.through : 0;
}

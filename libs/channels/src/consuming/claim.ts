import type { StreamInfo } from '@nats-io/jetstream';
import { Conflict } from '../broker/publisher.js';
import type { ChannelClass } from '../channel-class.js';
import { isLossy } from '../settings.js';
import { clockOf } from '../stream.js';
import { deleteConsumer } from './feed.js';
import { PlaceLog, type Holder } from './place-log.js';
import { isLeased, lastEntry, readPlace, type Mark, type Place, type StoredEntry } from './place.js';

export interface Claim {
  log: PlaceLog;
  place: Place;
}

/** With an epoch, ownership was decided elsewhere, and no lease stands in its way. */
type Claimant = Omit<Holder, 'epoch'> & { epoch?: number };

/** Takes a partition, unless another holds its lease or takes it first. */
export async function claim(of: ChannelClass, claimant: Claimant): Promise<Claim | undefined> {
  const { group, partition, owner } = claimant;
  const info = await of.ensure();
  const isTaken = (last?: StoredEntry): boolean =>
    claimant.epoch === undefined && last?.owner !== owner && isLeased(last, clockOf(info));
  if (isTaken(await lastEntry(of, group, partition))) return undefined;
  const stored = await readPlace(of, group, partition);
  const { last } = stored;
  if (isTaken(last)) return undefined;

  // By the clock too, so that epochs still rise after the broker has lost the last one.
  const epoch = claimant.epoch ?? Math.max((last?.epoch ?? 0) + 1, clockOf(info));
  const log = new PlaceLog(of, { ...claimant, epoch }, stored);
  // The stream's end must be read after the place, or a place that has since moved on would seem to lie beyond it.
  const place = last?.stream === of.id ? await inherit(of, stored, last, await of.ensure()) : stored;
  try {
    await log.save(place);
  } catch (error) {
    if (error instanceof Conflict) return undefined;
    throw error;
  }
  if (last) await deleteConsumer(of, { ...claimant, epoch: last.epoch });
  return { log, place };
}

async function inherit(of: ChannelClass, place: Place, last: StoredEntry, info: StreamInfo): Promise<Place> {
  const end = info.state.last_seq;
  if (isLossy(of.settings) && last.lease > 0) {
    // Its owner crashed, and may have handled anything up to the end.
    const marks = [...place.marks].map(([token, [, , until]]): [string, Mark] => [token, [end, 0, until, 0]]);
    return { delivered: end, marks: new Map(marks) };
  }
  if (place.delivered <= end) return place;
  // The stream lost its tail, and gives those sequences out again. What is newer than the place is unconsumed.
  return { delivered: await of.messages.storedBy(last.time, info), marks: place.marks };
}

import type { ChannelClass } from '../channel-class.js';

/** How far a key that is behind, or suspended, has got. */
export type Mark = [cursor: number, waiting: number, suspendedUntil: number, failures: number];

/** A group's place in a partition. It has consumed all up to `delivered`, except what its marks say. */
export interface Place {
  delivered: number;
  marks: Map<string, Mark>;
}

/** One message of a place's log. All of it but `marks` replaces the entries before it. */
export interface Entry {
  stream: string;
  owner: string;
  epoch: number;
  /** Runs from when the entry was stored. It is 0 once the partition is released. */
  lease: number;
  /** The log can be read from this sequence on. */
  base: number;
  delivered: number;
  /** All is consumed up to here, whatever the key. */
  floor: number;
  /** What changed. A key with no mark has caught up. */
  marks: [token: string, mark?: Mark][];
}

export interface StoredEntry extends Entry {
  seq: number;
  time: number;
}

export const isLeased = (entry: StoredEntry | undefined, now: number): boolean =>
  entry !== undefined && entry.lease > 0 && now - entry.time <= entry.lease;

/** The sequence up to which a key is consumed. */
export function cursorOf({ delivered, marks }: Place, token: string): number {
  const [cursor = 0, waiting = 0] = marks.get(token) ?? [];
  return waiting > 0 ? Math.min(cursor, delivered) : delivered;
}

export function floorOf({ delivered, marks }: Place): number {
  let floor = delivered;
  for (const [cursor, waiting] of marks.values()) if (waiting > 0 && cursor < floor) floor = cursor;
  return floor;
}

export async function lastEntry(of: ChannelClass, group: string, partition: number): Promise<StoredEntry | undefined> {
  const message = await of.state.last(of.stateSubject('place', group, partition));
  return message && { ...message.json<Entry>(), seq: message.seq, time: message.time.getTime() };
}

/** Folds the log, which its owner may be appending to and compacting. A place in an earlier stream counts as none. */
export async function readPlace(
  of: ChannelClass,
  group: string,
  partition: number,
): Promise<Place & { last?: StoredEntry }> {
  const subject = of.stateSubject('place', group, partition);
  const marks = new Map<string, Mark>();
  let last = await lastEntry(of, group, partition);
  for (let base = last?.base ?? 0, seq = base; last;) {
    const message = await of.state.get(subject, seq);
    if (!message) break;
    last = { ...message.json<Entry>(), seq: message.seq, time: message.time.getTime() };
    if (last.base > base) {
      marks.clear();
      seq = base = last.base;
      continue;
    }
    for (const [token, mark] of last.marks) {
      if (mark) marks.set(token, mark);
      else marks.delete(token);
    }
    seq = message.seq + 1;
  }
  return last?.stream === of.id ? { delivered: last.delivered, marks, last } : { delivered: 0, marks: new Map(), last };
}

/** Every group that has a place, with the partitions in which it has one. */
export async function listPlaces(of: ChannelClass): Promise<{ group: string; partition: number }[]> {
  const subjects_filter = of.stateSubject('place', '>');
  const { state } = await (await of.state.manager).streams.info(of.state.name, { subjects_filter });
  return Object.keys(state.subjects ?? {}).map((subject) => {
    const [group = '', partition] = subject.split('.').slice(-2);
    return { group, partition: Number(partition) };
  });
}

export async function listGroups(of: ChannelClass): Promise<string[]> {
  return [...new Set((await listPlaces(of)).map(({ group }) => group))].sort();
}

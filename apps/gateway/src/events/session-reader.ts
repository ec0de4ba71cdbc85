import { Injectable } from '@nestjs/common';
import { KeyedLog } from '#channels';
import { MESSAGE_FORMAT, partitionOf, Refusal, streams, type EventRecord, type StoredEvents } from '#contracts';
import type { Bearer } from '#contracts';
import { channelMetrics, Mesh, onScrape, pause, persist } from '#service';
import type { Listener } from './listener.js';

/** Stands for what cannot be read. A reader goes on after `seq`. */
export interface GapRecord {
  type: 'gap';
  seq: number;
  detail: string;
}

export type Read = EventRecord | GapRecord;

export const foreignCursor = (start: number): GapRecord => ({
  type: 'gap',
  seq: start,
  detail: 'The cursor is not one of this session, or the session was removed. Events follow from the start.',
});

export const REMOVED = 'Events here were removed with their tasks.';
const EXPIRED = 'Progress output here has expired or was lost.';

export const removedThrough = (seq: number): GapRecord => ({ type: 'gap', seq, detail: REMOVED });

/** Output is committed before it is published, so the broker may lack the newest for a moment. */
const IN_TRANSIT = 3000;

/** A session and who asks for all of it. One that they may not see is to them one that does not exist yet. */
export interface Source {
  key: string;
  by?: Bearer;
}

/** Reads a session in order: lifecycle events from state, output from the broker, and then both live. */
@Injectable()
export class SessionReader {
  private readonly logs: KeyedLog<EventRecord>[];
  /** By partition, since the last scrape. Adding to a series costs about as much as sending an event. */
  private readonly uncounted: Record<'output' | 'events', number>[] = [];

  constructor(private readonly mesh: Mesh) {
    this.logs = [streams.output, streams.transientOutput].map((name) => new KeyedLog(mesh.nats, name, MESSAGE_FORMAT));
    onScrape(() => this.count());
  }

  /**
   * Gives each number after `after` once, or a gap in its place, until the listener closes. An empty batch says
   * that the session's first events are not stored, which is no gap to a reader who starts from what is retained.
   */
  async *read(source: Source, listener: Listener, after: number, start: number): AsyncGenerator<Read[]> {
    const partitions = await persist(
      () => this.mesh.partitionCount(),
      () => !listener.closed,
    );
    const partition = partitionOf(source.key, partitions);
    let cursor = after;
    while (!listener.closed) {
      for await (const batch of this.catchUp(source, listener, cursor, start)) {
        cursor = batch.at(-1)?.seq ?? cursor;
        yield this.counted(partition, batch);
      }
      for (let live = await listener.next(); live.length > 0; live = await listener.next()) {
        const fresh = live.filter(({ seq }) => seq > cursor);
        if (fresh.some(({ seq }, i) => seq !== cursor + 1 + i)) break;
        cursor += fresh.length;
        if (fresh.length > 0) yield this.counted(partition, fresh);
      }
    }
  }

  /** A reader cannot tell transient output from the rest. */
  private counted(partition: number, batch: Read[]): Read[] {
    const counts = (this.uncounted[partition] ??= { output: 0, events: 0 });
    for (const { type } of batch) if (type !== 'gap') counts[type === 'output' ? 'output' : 'events'] += 1;
    return batch;
  }

  private count(): void {
    this.uncounted.splice(0).forEach((counts, partition) => {
      for (const [name, by] of Object.entries(counts))
        if (by > 0) channelMetrics.consumed.inc({ class: name, partition }, by);
    });
  }

  private async *catchUp(source: Source, listener: Listener, after: number, start: number): AsyncGenerator<Read[]> {
    const patiently = <T>(attempt: () => Promise<T>): Promise<T> => persist(attempt, () => !listener.closed);
    const page = (from: number): Promise<StoredEvents> =>
      patiently(() => this.mesh.bus.state('events', { ...source, after: from }));
    const readOutput = merged(this.logs.map((log) => log.reader(source.key)));
    const outputAfter = (seq: number): Promise<EventRecord[]> => patiently(() => readOutput(seq).catch(brokerIsAway));

    let stored = await page(after);
    if (after > stored.last) {
      yield [foreignCursor(start)];
      yield* this.catchUp(source, listener, Math.min(start, stored.last), start);
      return;
    }

    const { last, last_at } = stored;
    if (last === 0) yield [];
    const patience = Math.min(last_at, Date.now()) + IN_TRANSIT;
    let output: EventRecord[] = [];
    let hasMoreOutput = true;
    let batch: Read[] = [];
    for (let seq = after + 1; seq <= last; seq++) {
      if (seq > stored.through) stored = await page(seq - 1);
      // The whole session may have gone since the first page.
      const removed = stored.last < seq ? last : stored.removed.find((span) => span[0] <= seq && seq <= span[1])?.[1];
      if (removed !== undefined) {
        if (seq === 1) yield [];
        else batch.push(removedThrough(removed));
        output = output.filter((event) => event.seq > removed);
        seq = removed;
        continue;
      }
      const isLifecycle = stored.events[0]?.seq === seq;
      const isGapOpen = (batch.at(-1) as Partial<GapRecord> | undefined)?.detail === EXPIRED;
      if (!isGapOpen && batch.length > 0 && (batch.length >= 256 || (!isLifecycle && output.length === 0))) {
        yield batch;
        batch = [];
      }
      while (!isLifecycle && output.length === 0 && hasMoreOutput) {
        output = await outputAfter(seq - 1);
        hasMoreOutput = output.length > 0 || Date.now() < patience;
        if (output.length === 0 && hasMoreOutput) await pause(25);
      }
      const event = isLifecycle ? stored.events.shift() : output[0]?.seq === seq ? output.shift() : undefined;
      if (!event && isGapOpen) batch.pop();
      batch.push(event ?? { type: 'gap', seq, detail: EXPIRED });
    }
    if (batch.length > 0) yield batch;
  }
}

type ReadOutput = (after: number) => Promise<EventRecord[]>;

/** One session may have tasks that keep their output on disk, and others that do not. */
function merged(readers: ReadOutput[]): ReadOutput {
  return async (after) => {
    let next: EventRecord[] = [];
    for (const read of readers) {
      const items = await read(after);
      if ((items[0]?.seq ?? Infinity) < (next[0]?.seq ?? Infinity)) next = items;
      if (next[0]?.seq === after + 1) break;
    }
    return next;
  };
}

/** Not being able to ask is no gap. */
function brokerIsAway(error: unknown): never {
  throw new Refusal('unavailable', `The output stream: ${(error as Error).message}`);
}

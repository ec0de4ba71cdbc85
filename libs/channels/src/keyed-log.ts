import { StorageType } from '@nats-io/jetstream';
import { nanos, type NatsConnection } from '@nats-io/transport-node';
import { ifMissing, Stream, type StreamName } from './stream.js';

export interface Retention {
  /** Past this the oldest items go. */
  bytes: number;
  /** Keeps the items in memory only, for this many milliseconds. */
  forget_after?: number;
}

/**
 * Keeps each key's items for a time, to be read again. Items carry their own rising numbers, because a stream that
 * is restored or recreated uses its sequences twice. Readers need no consumer, so they cost the broker nothing idle.
 */
export class KeyedLog<Item extends { seq: number }> {
  private readonly stream: Stream;

  constructor(
    nats: NatsConnection,
    name: StreamName,
    private readonly format: number,
  ) {
    this.stream = new Stream(nats, name);
  }

  ensure({ bytes, forget_after }: Retention, replicas?: number): Promise<void> {
    return this.stream.ensure({
      num_replicas: replicas,
      storage: forget_after ? StorageType.Memory : StorageType.File,
      max_age: nanos(forget_after ?? 0),
      max_bytes: bytes,
      duplicate_window: nanos(1000),
    });
  }

  /** The keys that have items, and a function that drops what one of them had then. */
  async list(): Promise<{ keys: string[]; drop: (key: string) => Promise<unknown> }> {
    const { name, prefix, manager } = this.stream;
    const { streams } = await manager;
    const { subjects = {}, last_seq } = (await streams.info(name, { subjects_filter: `${prefix}.*` })).state;
    return {
      keys: Object.keys(subjects).map((subject) => subject.slice(prefix.length + 1)),
      drop: (key) => streams.purge(name, { filter: `${prefix}.${key}`, seq: last_seq + 1 }),
    };
  }

  /** `key` must be a subject token. */
  append(key: string, items: Item[]): Promise<void> {
    return this.stream.publish(`${this.stream.prefix}.${key}`, { format: this.format, items });
  }

  /** Returns a function that gives, call by call, the key's items after a number, and nothing while there are none. */
  reader(key: string): (after: number) => Promise<Item[]> {
    const subject = `${this.stream.prefix}.${key}`;
    let place: { seq: number; through: number } | undefined;
    return async (after) => {
      let seq = place && place.through <= after ? place.seq + 1 : await this.seek(subject, after);
      for (;;) {
        const batch = await this.batchAt(subject, seq);
        place = batch;
        if (!batch) return [];
        if (batch.through > after) return batch.items.filter((item) => item.seq > after);
        seq = batch.seq + 1;
      }
    };
  }

  /** Bisects the stream for the first of the subject's messages that goes past `after`. */
  private async seek(subject: string, after: number): Promise<number> {
    const { name, manager } = this.stream;
    const info = await (await manager).streams.info(name).catch(ifMissing);
    let [low, high] = [1, (info?.state.last_seq ?? 0) + 1];
    for (let probe = low; low < high; probe = Math.floor((low + high) / 2)) {
      const batch = await this.batchAt(subject, probe);
      if (batch && batch.through <= after) low = batch.seq + 1;
      else high = probe;
    }
    return low;
  }

  private async batchAt(
    subject: string,
    seq: number,
  ): Promise<{ seq: number; through: number; items: Item[] } | undefined> {
    const message = await this.stream.next(subject, seq);
    if (!message) return undefined;
    const { items } = message.json<{ items: Item[] }>();
    return { seq: message.seq, through: items.at(-1)?.seq ?? 0, items };
  }
}

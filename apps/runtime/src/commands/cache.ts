import { LRUCache } from 'lru-cache';
import { unpackRecord, type Load, type Loaded } from '#contracts';

const MAX_BYTES = 32 << 20;
/** What an entry costs beyond its JSON. It bounds their number, as a `max` is wiped whenever the cache runs empty. */
const ENTRY_BYTES = 2500;

/** One session's or one tree's records, with every decision applied, committed or not. */
export interface Cached {
  readonly id: string;
  readonly records: Map<string, unknown>;
  loaded: Promise<void>;
  /** About the size of its JSON. */
  bytes: number;
  users: number;
  /** Of a session: when its latest command will have been decided. */
  decided?: Promise<unknown>;
}

/** Bounded. An entry that is in use is never dropped, as state may not have its latest changes yet. */
export class Cache {
  private readonly inUse = new Map<string, Cached>();
  private readonly idle = new LRUCache<string, Cached>({
    maxSize: MAX_BYTES,
    // A tree larger than the cache must still stay in it, or each of its steps would load it whole.
    sizeCalculation: ({ bytes }) => Math.min(bytes + ENTRY_BYTES, MAX_BYTES / 2),
  });

  constructor(private readonly load: (load: Load) => Promise<Loaded>) {}

  /** A tree is given its session, as one that state has never heard of has no tree to load. */
  acquire(kind: Load['kind'], id: string, session?: Cached): Cached {
    const entry = this.inUse.get(id) ?? this.idle.get(id) ?? this.fetch(kind, id, session);
    entry.users += 1;
    this.inUse.set(id, entry);
    return entry;
  }

  release(entry: Cached, keep: boolean): void {
    if (--entry.users > 0) return;
    this.inUse.delete(entry.id);
    // Deleted first, because the cache does not measure the same value twice.
    this.idle.delete(entry.id);
    if (keep) this.idle.set(entry.id, entry);
  }

  private fetch(kind: Load['kind'], id: string, session?: Cached): Cached {
    const entry: Cached = { id, records: new Map(), loaded: Promise.resolve(), bytes: 0, users: 0 };
    entry.loaded = this.fill(kind, entry, session);
    // Its users hear of a failure when their turn comes. Half a tree must not be kept.
    entry.loaded.catch(() => entry.records.clear());
    return entry;
  }

  private async fill(kind: Load['kind'], entry: Cached, session?: Cached): Promise<void> {
    if (session) await session.loaded;
    if (session?.records.size === 0) return;
    let cursor: string | undefined;
    do {
      const page = await this.load({ kind, id: entry.id, cursor });
      for (const [field, json] of page.fields) {
        entry.records.set(field, unpackRecord(field, json));
        entry.bytes += json.length;
      }
      cursor = page.cursor;
    } while (cursor !== undefined);
  }
}

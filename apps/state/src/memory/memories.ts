import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Refusal, type MemoryRevision } from '#contracts';
import { persist } from '#service';
import { Store, type Script } from '../store.js';
import { Draft, type Receipt } from './draft.js';
import type { EntryRecord } from './entry.js';
import { keysOf, type TeamKeys, type TeamRef } from './keys.js';
import { overdue, type Entries } from './rules.js';

const MAX_TRIES = 10;
/** In characters. Each entry counts as its text and `ENTRY_SIZE`. */
const CACHE_SIZE = 32 << 20;
const ENTRY_SIZE = 1000;

// The entries are sent only if the caller's copy is out of date.
const LOAD = `
local stamp, receipts = redis.call('GET', KEYS[1]) or '', {}
for i = 3, #KEYS do receipts[i - 2] = redis.call('GET', KEYS[i]) end
return {stamp, receipts, stamp ~= ARGV[1] and redis.call('HVALS', KEYS[2])}`;

const SAVE = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
for _, command in ipairs(cjson.decode(ARGV[3])) do redis.call(unpack(command)) end
return 1`;

interface Copy {
  stamp: string;
  entries: Entries;
}

const EMPTY: Copy = { stamp: '', entries: new Map() };

/** A record that has not changed stays the same object, so that search need not fold its text again. */
function parseEntries(records: string[], known: Entries): Entries {
  return new Map(
    records.map((json) => {
      const entry = JSON.parse(json) as EntryRecord;
      const old = known.get(entry.id);
      return [entry.id, old && isDeepStrictEqual(old, entry) ? old : entry];
    }),
  );
}

type Work<T> = (draft: Draft, now: number) => T;

/** Teams' memories in Redis. Replicas share them without locks: a write holds only if none came since its read. */
@Injectable()
export class Memories {
  private readonly load: Script<[stamp: string, receipts: (string | null)[], entries: string[] | null]>;
  private readonly save: Script<number>;
  private readonly lastInLine = new Map<string, Promise<unknown>>();
  private readonly copies = new LRUCache<string, Copy>({
    maxSize: CACHE_SIZE,
    sizeCalculation: ({ entries }) =>
      [...entries.values()].reduce((size, { text }) => size + text.length + ENTRY_SIZE, ENTRY_SIZE),
  });

  constructor(private readonly store: Store) {
    this.load = store.script('loadMemory', undefined, LOAD);
    this.save = store.script('saveMemory', 1, SAVE);
  }

  /** Does the work on a team's memory as it is now, and stores all of its changes or none. It may run several times. */
  async open<T>(team: TeamRef, receipts: string[], work: Work<T>): Promise<T> {
    const keys = keysOf(team);
    let tries = 0;
    const run = (): Promise<T> =>
      persist(
        () => this.attempt(keys, receipts, work),
        () => ++tries < MAX_TRIES,
      );
    // One at a time, or this replica's own requests would undo each other's tries.
    const turn = (this.lastInLine.get(keys.stamp) ?? Promise.resolve()).then(run, run);
    this.lastInLine.set(keys.stamp, turn);
    try {
      return await turn;
    } finally {
      if (this.lastInLine.get(keys.stamp) === turn) this.lastInLine.delete(keys.stamp);
    }
  }

  async history(team: TeamRef, id: string): Promise<MemoryRevision[]> {
    const records = await this.store.redis.lrange(keysOf(team).history(id), 0, -1);
    return records.map((json) => (JSON.parse(json) as { revision: MemoryRevision }).revision);
  }

  private async attempt<T>(keys: TeamKeys, names: string[], work: Work<T>): Promise<T> {
    const { stamp, entries, receipts } = await this.read(keys, names);
    const [draft, now] = [new Draft(keys, entries, receipts), Date.now()];
    for (const id of overdue(entries, now)) draft.delete(id);
    const result = work(draft, now);
    if (draft.writes.length === 0) return result;

    const next = randomUUID();
    if (!(await this.save(keys.stamp, stamp, next, JSON.stringify(draft.writes))))
      throw new Refusal('busy', "Too many are changing this team's memory at once");
    this.copies.set(keys.stamp, { stamp: next, entries: draft.entries });
    return result;
  }

  private async read(keys: TeamKeys, names: string[]): Promise<Copy & { receipts: Map<string, Receipt> }> {
    let copy = this.copies.get(keys.stamp) ?? EMPTY;
    const wanted = [keys.stamp, keys.entries, ...names.map(keys.receipt)];
    const [stamp, found, changed] = await this.load(wanted.length, ...wanted, copy.stamp);
    if (changed) {
      copy = { stamp, entries: parseEntries(changed, copy.entries) };
      this.copies.set(keys.stamp, copy);
    }
    const receipts = names.flatMap((name, i) => (found[i] ? [[name, JSON.parse(found[i]) as Receipt] as const] : []));
    return { ...copy, receipts: new Map(receipts) };
  }
}

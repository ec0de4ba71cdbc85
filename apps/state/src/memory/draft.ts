import { randomBytes } from 'node:crypto';
import { FORMAT, parseDuration } from '#contracts';
import type { EntryRecord } from './entry.js';
import type { TeamKeys } from './keys.js';
import type { Change, Entries } from './rules.js';

const MAX_REVISIONS = 10;
const RECEIPT_LIFE = parseDuration('7d');

/** Says that a filing or a move has had its effect. That of a move names its entry, and digests what was asked. */
export interface Receipt {
  id?: string;
  digest?: string;
}

export const newId = (): string => randomBytes(8).toString('hex');

/** One team's memory while it is being changed, and the Redis commands that would store the changes. */
export class Draft {
  readonly writes: string[][] = [];
  private readonly records: Map<string, EntryRecord>;

  constructor(
    private readonly keys: TeamKeys,
    entries: Entries,
    private readonly receipts: Map<string, Receipt>,
  ) {
    this.records = new Map(entries);
  }

  get entries(): Entries {
    return this.records;
  }

  apply({ entry, revision, evicted }: Change): void {
    if (evicted !== undefined) this.delete(evicted);
    this.records.set(entry.id, entry);
    const history = this.keys.history(entry.id);
    this.writes.push(
      ['HSET', this.keys.entries, entry.id, JSON.stringify(entry)],
      ['RPUSH', history, JSON.stringify({ format: FORMAT, revision })],
      ['LTRIM', history, String(-MAX_REVISIONS), '-1'],
    );
  }

  delete(id: string): void {
    this.records.delete(id);
    this.writes.push(['HDEL', this.keys.entries, id], ['DEL', this.keys.history(id)]);
  }

  /** Knows only the receipts that the draft was opened with. */
  receipt(name: string): Receipt | undefined {
    return this.receipts.get(name);
  }

  putReceipt(name: string, receipt: Receipt = {}): void {
    this.receipts.set(name, receipt);
    const json = JSON.stringify({ format: FORMAT, ...receipt });
    this.writes.push(['SET', this.keys.receipt(name), json, 'PX', String(RECEIPT_LIFE)]);
  }
}

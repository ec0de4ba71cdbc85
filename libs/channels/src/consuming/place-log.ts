import type { ChannelClass } from '../channel-class.js';
import { floorOf, lastEntry, type Entry, type Mark, type Place, type StoredEntry } from './place.js';

/** The partition has another owner, or the broker no longer has what this one knew. */
export class Lost extends Error {}

export interface Holder {
  group: string;
  partition: number;
  owner: string;
  epoch: number;
  lease: number;
}

const PART_BYTES = 60_000;
/** The share of a lease that its owner trusts, as two clocks never run quite alike. */
const TRUSTED = 0.9;

/**
 * Writes a place as a log of changes on one subject. Each append is a compare-and-set on the subject's last sequence,
 * so the lease, the epoch and the cursors share one fence. Calls must not overlap.
 */
export class PlaceLog {
  private readonly subject: string;
  private readonly stream: string;
  private seq: number;
  private head: Pick<Entry, 'base' | 'delivered' | 'floor'>;
  /** The keys that the log may have a mark for, with the mark where that is certain. */
  private saved = new Map<string, Mark | undefined>();
  private entries = Infinity;
  private leasedUntil = -Infinity;
  /** The connection's count of breaks when the log was last known to be as it was left. */
  private sureAt?: number;

  constructor(
    private readonly of: ChannelClass,
    readonly holder: Holder,
    { last, marks }: Place & { last?: StoredEntry },
  ) {
    this.subject = of.stateSubject('place', holder.group, holder.partition);
    this.stream = of.id;
    this.seq = last?.seq ?? 0;
    const { base, delivered, floor } = last?.stream === of.id ? last : { base: this.seq + 1, delivered: 0, floor: 0 };
    this.head = { base, delivered, floor };
    for (const token of marks.keys()) this.saved.set(token, undefined);
    this.sureAt = of.link.breaks;
  }

  /** By this process's own clock, so that one that was frozen knows without asking. */
  get leased(): boolean {
    return this.sureAt === this.of.link.breaks && performance.now() < this.leasedUntil;
  }

  get floor(): number {
    return this.head.floor;
  }

  /** Makes the next save first check the broker. */
  doubt(): void {
    this.sureAt = undefined;
  }

  /** Stores what changed, and renews the lease or, with a lease of 0, releases it. */
  async save(place: Place, lease = this.holder.lease): Promise<void> {
    try {
      if (this.sureAt !== this.of.link.breaks) await this.verify(place.delivered);
      await this.write(place, lease);
    } catch (error) {
      this.doubt();
      throw error;
    }
  }

  private async write(place: Place, lease: number): Promise<void> {
    const compact = this.entries > 32 + place.marks.size / 50;
    const base = compact ? this.seq + 1 : this.head.base;
    let part: Entry['marks'] = [];
    let bytes = 0;
    for (const change of this.changes(place.marks, compact)) {
      // `delivered` moves with the last part, so a log that ends at any other is still true.
      if (bytes > PART_BYTES) {
        await this.append(this.head, part, this.holder.lease);
        [part, bytes] = [[], 0];
      }
      part.push(change);
      bytes += change[0].length + 50;
      this.saved.set(change[0], undefined);
    }
    await this.append({ base, delivered: place.delivered, floor: floorOf(place) }, part, lease);
    this.saved = new Map(place.marks);
    if (!compact) return;
    this.entries = 0;
    await this.of.state.purge(base - 1, this.subject);
  }

  private changes(marks: Map<string, Mark>, all: boolean): Entry['marks'] {
    const changes: Entry['marks'] = [];
    for (const [token, mark] of marks) {
      const saved = this.saved.get(token);
      if (all || mark.some((value, i) => value !== saved?.[i])) changes.push([token, mark]);
    }
    for (const token of this.saved.keys()) if (!marks.has(token)) changes.push([token]);
    return changes;
  }

  private async append(head: PlaceLog['head'], marks: Entry['marks'], lease: number): Promise<void> {
    const { owner, epoch } = this.holder;
    const entry: Entry = { stream: this.stream, owner, epoch, lease, ...head, marks };
    const sent = performance.now();
    const expected = { 'Nats-Expected-Last-Subject-Sequence': String(this.seq) };
    this.seq = await this.of.state.store(this.subject, entry, expected);
    this.leasedUntil = sent + lease * TRUSTED;
    this.head = head;
    this.entries += 1;
  }

  /** An append that seemed to fail may have been stored, and a broker that restarts may have lost anything. */
  private async verify(delivered: number): Promise<void> {
    const { group, partition, owner, epoch } = this.holder;
    const { breaks } = this.of.link;
    const { state } = await this.of.ensure();
    const last = await lastEntry(this.of, group, partition);
    const ours = last?.owner === owner && last.epoch === epoch && last.seq >= this.seq;
    if (!ours || this.of.id !== this.stream || state.last_seq < delivered) throw new Lost();
    this.seq = last.seq;
    this.head = { base: last.base, delivered: last.delivered, floor: last.floor };
    this.sureAt = breaks;
  }
}

/** Sentinel has turned the other replicas away from the old primary long before this. */
const MISSED_FOR = 5000;

/** What a primary says just after a write. */
export interface Report {
  /** How many replicas have the write. */
  copies: number;
  /** How far the primary's stream of writes is, and how far each replica has confirmed it. */
  offset: number;
  confirmed: number[];
}

/**
 * How many of a primary's replicas keep up. All of those are waited for, as any may be promoted while the primary still
 * serves. One that drops out may just have been, so it is missed for a time before writes go on without it.
 */
export class Following {
  count = 0;
  private offset = 0;
  private missedSince?: number;

  hear({ copies, offset, confirmed }: Report, now: number): void {
    this.count = Math.max(this.count, copies, confirmed.filter((one) => one >= this.offset).length);
    this.offset = offset;
    if (now - (this.missedSince ?? now) > MISSED_FOR) this.count = copies;
    this.missedSince = copies < this.count ? (this.missedSince ?? now) : undefined;
  }
}

/** Sentinel has turned the other replicas away from the old primary long before this. */
const MISSED_FOR = 5000;

/** How far a primary's stream of writes was before a wait, and how far each replica, by address, had confirmed it after. */
export interface Report {
  offset: number;
  confirmed: Map<string, number>;
}

/**
 * The replicas that keep up with a primary. Each of those is waited for, as any may be promoted while the primary still
 * serves. One that drops out may just have been, so it is missed for a time, and no other stands in for it.
 */
export class Following {
  private readonly replicas = new Map<string, { missedSince?: number }>();
  private offset = 0;

  get count(): number {
    return this.replicas.size;
  }

  /** Gives the replicas that are missed. */
  hear({ offset, confirmed }: Report, now: number): string[] {
    for (const [address, its] of confirmed) {
      if (its >= offset || (its >= this.offset && !this.replicas.has(address))) this.replicas.set(address, {});
    }
    this.offset = offset;
    const missed: string[] = [];
    for (const [address, replica] of this.replicas) {
      if ((confirmed.get(address) ?? -1) >= offset) continue;
      replica.missedSince ??= now;
      if (now - replica.missedSince > MISSED_FOR) this.replicas.delete(address);
      else missed.push(address);
    }
    return missed;
  }
}

import type { TaskChange } from '#core';

/** When each claimed turn was last heard of. Who holds it is a fact in state, but its heartbeats are not. */
export class Claims {
  private readonly held = new Map<string, { worker: string; heard: number }>();

  constructor(private readonly lease: number) {}

  grant(turnId: string, worker: string): void {
    this.held.set(turnId, { worker, heard: performance.now() });
  }

  has(turnId: string): boolean {
    return this.held.has(turnId);
  }

  follow({ before, after }: TaskChange): void {
    if (before?.turn?.claim === after.turn?.claim) return;
    if (before?.turn) this.held.delete(before.turn.turn_id);
    if (after.turn?.claim) this.grant(after.turn.turn_id, after.turn.claim.worker);
  }

  /** Answers with the turns that the worker no longer holds. */
  renew(worker: string, turnIds: string[]): string[] {
    const ended = [];
    for (const turnId of turnIds) {
      if (this.held.get(turnId)?.worker === worker) this.grant(turnId, worker);
      else ended.push(turnId);
    }
    return ended;
  }

  /** For when the silence may have been ours. */
  renewAll(): void {
    for (const claim of this.held.values()) claim.heard = performance.now();
  }

  /** The turns whose workers have been silent for a lease. */
  silent(): string[] {
    const deadline = performance.now() - this.lease;
    return [...this.held].filter(([, { heard }]) => heard < deadline).map(([turnId]) => turnId);
  }
}

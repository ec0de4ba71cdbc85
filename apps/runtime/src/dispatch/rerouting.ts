import { reasonToReroute } from '#core';
import type { Shared } from '../shared.js';

/** Has a partition's waiting turns routed again when the directory gives a reason to, and when that reason ends. */
export class Rerouting {
  private handled = new Map<string, string | undefined>();

  constructor(
    private readonly shared: Shared,
    private readonly partition: number,
    private readonly reroute: (turnIds: string[]) => Promise<void>,
  ) {}

  async sweep(): Promise<void> {
    const { dispatch, directory } = this.shared;
    const { queues, turns } = dispatch.dispatcher;
    const reasons = new Map([...queues.keys()].map((queue) => [queue, reasonToReroute(directory.all, queue)]));
    const due = new Set([...reasons].flatMap(([queue, why]) => (why !== this.handled.get(queue) ? queue : [])));
    this.handled = reasons;
    if (due.size === 0) return;
    const waiting = [...turns.values()].filter(
      ({ partition, queue, stage }) => partition === this.partition && due.has(queue) && stage !== 'claimed',
    );
    try {
      await this.reroute(waiting.map(({ turn_id }) => turn_id));
    } catch (error) {
      for (const queue of due) this.handled.set(queue, 'failed');
      throw error;
    }
  }
}

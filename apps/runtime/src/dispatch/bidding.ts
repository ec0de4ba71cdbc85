import { chunks, subjects, type Bid } from '#contracts';
import type { Dispatcher } from '#core';
import type { Mesh } from '#service';
import { Alarm } from '../alarm.js';
import type { Committer, Tenure } from '../commands/committer.js';

const AT_ONCE = 200;

/** Keeps state told which tree each partition has next in each user's line, and learns from it whose turn it is. */
export class Bidding {
  private readonly tenures = new Map<number, Tenure>();
  private readonly alarm: Alarm;

  constructor(
    private readonly mesh: Mesh,
    private readonly committer: Committer,
    private readonly lines: Dispatcher['lines'],
    private readonly advance: () => void,
  ) {
    this.alarm = new Alarm(() => this.placeAll(), mesh.signal, mesh.complain);
    mesh.listen(subjects.lineMoved, (rootId: string) => {
      lines.bidAgain(rootId);
      this.place();
    });
  }

  place(): void {
    if (this.lines.toBid.size > 0) this.alarm.set(0);
  }

  /** Renews all of a partition's bids. That withdraws those that its last owner left, and makes good lost news. */
  async renew(tenure: Tenure): Promise<void> {
    const { partition } = tenure;
    this.tenures.set(partition, tenure);
    this.lines.renewBids(partition, await this.mesh.bus.state('bids', { partition }));
    this.place();
  }

  private async placeAll(): Promise<number> {
    const { toBid } = this.lines;
    for (const chunk of chunks([...toBid], () => 1, AT_ONCE)) {
      for (const [id] of chunk) toBid.delete(id);
      await this.bid(chunk.map(([, line]) => line)).catch((error: unknown) => {
        for (const [id, line] of chunk) toBid.set(id, line);
        throw error;
      });
    }
    return Infinity;
  }

  private async bid(lines: Pick<Bid, 'partition' | 'line'>[]): Promise<void> {
    const placed = await Promise.all(
      lines.map(async ({ partition, line }): Promise<Bid[]> => {
        const [tenure, tree] = [this.tenures.get(partition), this.lines.bidFor(partition, line)];
        // A line is given up only once the end of its tree's last turn is on disk.
        const stored = tenure && (await this.committer.commit({ tenure, writes: [] }));
        return stored ? [{ partition, epoch: tenure.epoch, line, tree }] : [];
      }),
    );
    const bids = placed.flat();
    const holders = await this.mesh.bus.state('bid', bids);
    const own = new Set(bids.map(({ tree }) => tree?.root_id));
    for (const rootId of new Set(holders)) {
      if (rootId === null) continue;
      if (own.has(rootId)) this.lines.grant(rootId);
      else this.mesh.broadcast(subjects.lineMoved, rootId);
    }
    this.advance();
  }
}

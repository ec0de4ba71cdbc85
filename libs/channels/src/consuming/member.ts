import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { ChannelClass } from '../channel-class.js';
import { reclaim } from '../operating/reclaim.js';
import { every, serially } from '../timing.js';
import { claim } from './claim.js';
import type { Work } from './driver.js';
import { Roster } from './roster.js';
import { Tenure } from './tenure.js';

export const newOwnerId = (): string => `${hostname()}:${process.pid}:${randomBytes(4).toString('hex')}`;

/** One consumer in a group. It takes its share of the partitions, and hands over the rest. */
export class Member {
  private readonly id = newOwnerId();
  private readonly tenures = new Map<number, Tenure>();
  private readonly stopping = new AbortController();
  private readonly roster: Roster;

  constructor(
    private readonly of: ChannelClass,
    private readonly group: string,
    private readonly lease: number,
    private readonly work: Work,
  ) {
    this.roster = new Roster(of, group, this.id, lease, () => void this.balance().catch(work.onError));
  }

  /** Resolves once it consumes those of its partitions that no other member still holds. */
  async start(): Promise<void> {
    const { of, roster, stopping, work } = this;
    const beat = Math.min(this.lease / 5, 1000);
    const sweep = Math.min(Math.max(of.settings.retention / 4, 250), 30_000);
    roster.say('here');
    every(beat, stopping.signal, () => roster.say('here'), work.onError);
    every(beat, stopping.signal, this.balance, work.onError);
    every(sweep, stopping.signal, () => this.tenures.has(0) && reclaim(of), work.onError);
    await this.balance();
    await Promise.all([...this.tenures.values()].map(({ started }) => started));
  }

  async stop(): Promise<void> {
    if (!this.stopping.signal.aborted) this.roster.leave();
    this.stopping.abort();
    for (const tenure of this.tenures.values()) tenure.end();
    // A claim that is under way becomes a tenure, which this round ends.
    await this.balance();
    await Promise.all([...this.tenures.values()].map(({ ended }) => ended));
  }

  private readonly balance = serially(async (): Promise<void> => {
    const { of, tenures, stopping } = this;
    if (!of.link.connected && !stopping.signal.aborted) return;
    const isOurs = stopping.signal.aborted ? () => false : this.roster.share();
    for (const [partition, tenure] of tenures) if (!isOurs(partition)) tenure.end();
    const wanted = of.partitions.filter((partition) => isOurs(partition) && !tenures.has(partition));
    for (const taken of await Promise.allSettled(wanted.map((partition) => this.take(partition)))) {
      if (taken.status === 'rejected') throw taken.reason;
    }
  });

  private async take(partition: number): Promise<void> {
    const { of, group, lease } = this;
    const claimed = await claim(of, { group, partition, owner: this.id, lease });
    if (!claimed) return;
    const tenure = new Tenure(of, claimed, this.work);
    this.tenures.set(partition, tenure);
    void tenure.ended.then(() => {
      this.tenures.delete(partition);
      this.roster.say('freed');
    });
  }
}

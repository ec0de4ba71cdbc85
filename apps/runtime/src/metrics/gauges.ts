import { Injectable } from '@nestjs/common';
import { queueOf } from '#contracts';
import { censusOf, CHANNEL_STATES, type Census, type ClassCensus } from '#core';
import { channelMetrics, gauge, Mesh, onScrape, POOL, promptly, type Pool } from '#service';
import { DirectoryCopy } from '../directory-copy.js';
import { Dispatch } from '../dispatch/dispatch.js';
import { Ownership } from '../partitions/ownership.js';
import { seconds } from './counters.js';

const runnable = gauge('handbrain_runnable_turns', 'Turns that lack only a slot.', [...POOL, 'team']);
const runnableAge = gauge('handbrain_runnable_oldest_age_seconds', 'Since the oldest of them was queued.', [
  ...POOL,
  'team',
]);
const inUse = gauge('handbrain_slots_in_use', 'Turns that workers have claimed.', [...POOL, 'team']);
const slots = gauge('handbrain_slots', 'How many turns the online workers can run at once.', POOL);
const workers = gauge('handbrain_workers', 'Workers that are online.', POOL);

/** A submitter can name any environment, so a queue is named only if the directory has it. */
const UNKNOWN = { agent: '(unknown)', version: '(unknown)', environment: '(unknown)' };
/** A census walks every turn. It is reused until this many times as long as it took has passed. */
const CENSUS_LASTS = 10;

/** What this runtime holds now, in the partitions that it is sure to own. */
@Injectable()
export class Gauges {
  private last?: { census: Census; of: string; until: number };

  constructor(
    private readonly mesh: Mesh,
    private readonly ownership: Ownership,
    private readonly dispatch: Dispatch,
    private readonly directory: DirectoryCopy,
  ) {
    onScrape(() => this.sample());
  }

  private async sample(): Promise<void> {
    const partitions = this.ownership.owned();
    if (partitions.length === 0) return;
    const { classes, queues } = this.census(partitions);
    const pools = this.pools(partitions.includes(0));
    const oldest = new Map<string, number>();
    for (const { tenant, queue, team, ...turns } of queues) {
      const labels = { tenant, ...(pools.get(queue) ?? UNKNOWN), team };
      const key = JSON.stringify(labels);
      oldest.set(key, Math.min(oldest.get(key) ?? Infinity, turns.oldest_at));
      runnable.inc(labels, turns.runnable);
      inUse.inc(labels, turns.claimed);
      runnableAge.set(labels, ageOf(oldest.get(key)));
    }
    for (const tenant of this.directory.all.keys()) for (const partition of partitions) setIdle(tenant, partition);
    for (const { tenant, class: name, partition, ...census } of classes)
      setClass({ tenant, class: name, partition }, census);
    await Promise.all(
      partitions.map(async (partition) => {
        const load = await promptly(this.mesh.bus.inbox.load(partition));
        if (load) setClass({ class: 'inbox', partition }, load);
      }),
    );
  }

  /** Each has series, even if idle, as an autoscaler must tell none from no answer. One runtime speaks for its workers. */
  private pools(withWorkers: boolean): Map<string, Record<Pool, string>> {
    const pools = new Map<string, Record<Pool, string>>();
    for (const [tenant, { agents }] of this.directory.all) {
      for (const { agent_id: agent, version, environment, ...entry } of agents) {
        const pool = { tenant, agent, version, environment };
        pools.set(queueOf(tenant, agent, version, environment), pool);
        for (const one of [runnable, runnableAge, inUse]) one.set({ ...pool, team: '' }, 0);
        if (!withWorkers) continue;
        slots.set(pool, entry.slots);
        workers.set(pool, entry.workers.length);
      }
    }
    return pools;
  }

  private census(partitions: number[]): Census {
    const [start, of] = [performance.now(), partitions.join()];
    if (this.last?.of === of && start < this.last.until) return this.last.census;
    const census = censusOf(this.dispatch.dispatcher, new Set(partitions));
    this.last = { census, of, until: start + (performance.now() - start) * CENSUS_LASTS };
    return census;
  }
}

type Counted = Omit<ClassCensus, 'tenant' | 'class' | 'partition'>;
const EMPTY: Counted = { backlog: 0, oldest_at: Infinity, out: 0, channels: { live: 0, parked: 0, suspended: 0 } };

const ageOf = (at = Infinity): number => seconds(Date.now() - at);

/** Counters are there from the start too, as Prometheus sees no increase in a series' first sample. */
function setIdle(tenant: string, partition: number): void {
  for (const name of ['user', 'work']) {
    const labels = { tenant, class: name, partition };
    setClass(labels, EMPTY);
    for (const flow of [channelMetrics.sent, channelMetrics.consumed]) flow.inc(labels, 0);
  }
  channelMetrics.redelivered.inc({ tenant, class: 'work', partition }, 0);
}

function setClass(labels: { tenant?: string; class: string; partition: number }, counted: Counted): void {
  channelMetrics.backlog.set(labels, counted.backlog);
  channelMetrics.oldest.set(labels, ageOf(counted.oldest_at));
  // A user's channel hands its roots to the work queue, and waits for no acknowledgement.
  if (labels.class !== 'user') channelMetrics.window.set(labels, counted.out);
  for (const state of CHANNEL_STATES) channelMetrics.channels.set({ ...labels, state }, counted.channels[state]);
}

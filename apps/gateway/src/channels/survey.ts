import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { CHANNEL_CLASSES, GATEWAY, isoTime, range, subjects } from '#contracts';
import type { Backlogs, ChannelClass, ChannelClassName, ChannelReport } from '#contracts';
import type { PartitionBacklogs, Suspension, SuspensionView } from '#contracts';
import { Mesh } from '#service';
import { Backend } from '../backend.js';
import { deepestOf, distinct } from './backlogs.js';
import { CONTRACTS } from './contracts.js';

/** An owner that is slower counts as missing, so that a stalled one does not hold up the report. */
const PATIENCE = 1000;

/** What is known of one class. Readers of events and output keep their own cursors, so those have none of it. */
interface Findings {
  parts?: Backlogs[];
  consumers?: string[];
  suspensions?: Suspension[];
}

export const suspensionView = ({ key, until }: Suspension): SuspensionView => ({
  key,
  until: until === null ? null : isoTime(until),
});

function describe(name: ChannelClassName, findings: Findings, limit: number): ChannelClass {
  const { parts = [], consumers = [], suspensions = [] } = findings;
  const now = Date.now();
  const current = suspensions.filter(({ until }) => until === null || until > now);
  const suspended = current.map(({ key }) => key);
  return {
    class: name,
    contract: CONTRACTS[name],
    backlog: parts.reduce((sum, { total }) => sum + total, 0),
    deepest: deepestOf(parts, suspended, limit, now),
    consumers: distinct(consumers),
    suspensions: current.map(suspensionView),
  };
}

/** Gathers what waits in the channels, from whoever answers. */
@Injectable()
export class Survey {
  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
  ) {}

  async report(tenant: string, limit: number): Promise<ChannelReport> {
    const [{ agents, rates, suspensions }, answers] = await Promise.all([
      this.backend.state('directory', { tenant }),
      this.askOwners(tenant),
    ]);
    const owners = answers.filter((answer) => answer !== undefined);
    const runtimes = owners.map(({ runtime }) => runtime);
    const findings: Partial<Record<ChannelClassName, Findings>> = {
      user: {
        parts: owners.map(({ user }) => user),
        consumers: runtimes,
        suspensions: suspensions.filter(({ key }) => key.user !== undefined),
      },
      work: {
        parts: owners.map(({ work }) => work),
        consumers: agents.flatMap(({ workers }) => workers),
        suspensions: suspensions.filter(({ key }) => key.session_id !== undefined),
      },
      inbox: { consumers: runtimes },
    };
    return {
      items: CHANNEL_CLASSES.map((name) => describe(name, findings[name] ?? {}, limit)),
      next_cursor: null,
      rates,
      unanswered_partitions: answers.flatMap((answer, partition) => (answer ? [] : [partition])),
    };
  }

  /** By partition, with nothing where no owner answered in time. */
  private async askOwners(tenant: string): Promise<(PartitionBacklogs | undefined)[]> {
    const { bus, complain } = this.mesh;
    const partitions = range(0, (await this.backend.partitionCount()) - 1);
    const tooLate = delay(PATIENCE, undefined, { ref: false });
    const ask = (partition: number): Promise<PartitionBacklogs | undefined> => {
      const to = { service: 'runtime', via: subjects.runtime(GATEWAY, partition, 'backlogs') };
      return bus.client.request<PartitionBacklogs>(to, JSON.stringify({ tenant })).catch((error: unknown) => {
        complain(error);
        return undefined;
      });
    };
    return Promise.all(partitions.map((partition) => Promise.race([ask(partition), tooLate])));
  }
}

import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { CHANNEL_CLASSES, partitionOf, range } from '#contracts';
import type { ChannelBacklog, ChannelClass, ChannelClassName, ChannelReport, Me, PartitionBacklogs } from '#contracts';
import { Mesh } from '#service';
import { Backend } from '../backend.js';
import { distinct, waitingFor, waitingIn, type Waiting } from './backlogs.js';
import { CONTRACTS } from './contracts.js';
import { concerns } from './ownership.js';

/** An owner that is slower counts as missing, so that a stalled one does not hold up the report. */
const OWNER_PATIENCE = 1000;
/** The broker has to read the inbox to count it. */
const BROKER_PATIENCE = 3000;

/** How many of the inbox's deepest channels, and of its oldest, are looked through for a tenant's. */
const INSPECTED = 100;

type Owners = (PartitionBacklogs | undefined)[];
type Inspection = Awaited<ReturnType<Mesh['bus']['inbox']['inspect']>>;
type InboxBacklog = Inspection['backlogs'][number];

/** Readers of events and output keep their own cursors, so nothing waits in those classes. */
const NOTHING = { backlog: 0, deepest: [], oldest: [], consumers: [], suspensions: [] };

/** Gathers what waits in the channels, from whoever answers. */
@Injectable()
export class Survey {
  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
  ) {}

  async report(me: Me, limit: number): Promise<ChannelReport> {
    const { tenant } = me;
    const [{ agents, rates, suspensions }, answers, inspection] = await Promise.all([
      this.backend.state('directory', { tenant }),
      this.askOwners(tenant),
      this.within(BROKER_PATIENCE, this.mesh.bus.inbox.inspect(INSPECTED)),
    ]);
    const owners = answers.filter((answer) => answer !== undefined);
    const runtimes = distinct(owners.map(({ runtime }) => runtime));
    const workers = distinct(agents.flatMap((agent) => agent.workers));
    const waiting = (name: 'user' | 'work', suspendedBy: 'user' | 'session_id'): Waiting =>
      waitingIn(
        owners.map((owner) => owner[name]),
        suspensions.filter(({ key }) => suspendedBy in key),
        limit,
      );
    const found: Partial<Record<ChannelClassName, Partial<ChannelClass>>> = {
      user: { ...waiting('user', 'user'), consumers: runtimes },
      work: { ...waiting('work', 'session_id'), consumers: workers },
      inbox: {
        ...(inspection ? await this.inInbox(me, inspection, answers, limit) : { backlog: null }),
        consumers: runtimes,
      },
    };
    return {
      items: CHANNEL_CLASSES.map((name) => ({ class: name, contract: CONTRACTS[name], ...NOTHING, ...found[name] })),
      next_cursor: null,
      agents: waitingFor(agents, tenant, owners),
      rates,
      unanswered_partitions: answers.flatMap((answer, partition) => (answer ? [] : [partition])),
    };
  }

  /** By partition, with nothing where no owner answered in time. */
  private async askOwners(tenant: string): Promise<Owners> {
    const partitions = range(0, (await this.backend.partitionCount()) - 1);
    const ask = (partition: number): Promise<PartitionBacklogs> =>
      this.mesh.bus.owners.request(partition, 'backlogs', JSON.stringify({ tenant }));
    return Promise.all(partitions.map((partition) => this.within(OWNER_PATIENCE, ask(partition))));
  }

  private async inInbox(
    me: Me,
    { partitions, backlogs, oldest }: Inspection,
    owners: Owners,
    limit: number,
  ): Promise<Partial<Waiting>> {
    const [deep, old] = await Promise.all([this.ownOf(me, backlogs), this.ownOf(me, oldest)]);
    const top = (sorted: InboxBacklog[]): Promise<ChannelBacklog[]> =>
      Promise.all(sorted.slice(0, limit).map((backlog) => this.view(backlog, owners)));
    const tops = await Promise.all([top(deep), top(old)]);
    return {
      backlog: (me.operator ? partitions : deep).reduce((sum, { messages }) => sum + messages, 0),
      deepest: tops[0],
      oldest: tops[1],
    };
  }

  private async ownOf(me: Me, backlogs: InboxBacklog[]): Promise<InboxBacklog[]> {
    const keys = backlogs.map(({ key }) => key);
    const sessions = keys.length > 0 ? await this.backend.state('sessionOwners', keys) : [];
    return backlogs.filter((_, nth) => concerns(me, sessions[nth]?.tenant));
  }

  private async view({ key, messages, age_ms, suspended }: InboxBacklog, owners: Owners): Promise<ChannelBacklog> {
    // State does not know a session whose first task still waits here.
    const session = await this.within(OWNER_PATIENCE, this.mesh.bus.state('session', { key, limit: 1 }));
    const owner = owners[partitionOf(key, owners.length)];
    return {
      key: { session_id: session?.session_id, session_key: key },
      backlog: messages,
      age_ms,
      consumers: owner ? [owner.runtime] : [],
      suspended,
    };
  }

  /** The answer, or nothing if it fails or is late. */
  private within<T>(millis: number, answer: Promise<T>): Promise<T | undefined> {
    const failed = (error: unknown): undefined => {
      this.mesh.log.debug({ err: error }, 'A part of the report on channels is missing');
    };
    return Promise.race([answer.catch(failed), delay(millis, undefined, { ref: false })]);
  }
}

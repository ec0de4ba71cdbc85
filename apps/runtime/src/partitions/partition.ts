import { setMaxListeners } from 'node:events';
import { chunks, dueOf, index, partitionOf, Refusal, sortable, subjects } from '#contracts';
import { taskOf, timeOf, unpackTurn, wordOf, type ClockCommand, type PendingTurn } from '#contracts';
import type { Decision } from '#core';
import { persist, type Workers } from '#service';
import { Alarm } from '../alarm.js';
import { Claims } from './claims.js';
import type { Tenure } from '../commands/committer.js';
import { Door } from '../commands/door.js';
import { Engine } from '../commands/engine.js';
import { count } from '../metrics/counters.js';
import { Rerouting } from '../dispatch/rerouting.js';
import type { Shared } from '../shared.js';

const PAGE = 256;

/** One partition, for one epoch. All that it holds is rebuilt from state by the next owner. */
export class Partition implements Tenure {
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  commits = 0;
  stored = 0;
  isOpen = false;
  readonly claims: Claims;
  readonly door: Door;
  private readonly engine: Engine;
  readonly rerouting: Rerouting;
  private readonly alarm: Alarm;
  /** How many partitions there are. */
  private count = 0;

  constructor(
    private readonly shared: Shared,
    workers: Workers,
    readonly partition: number,
    readonly epoch: number,
  ) {
    setMaxListeners(0, this.signal);
    this.claims = new Claims(shared.mesh.lease);
    this.engine = new Engine(shared, this, (decision) => this.follow(decision));
    this.door = new Door(shared.mesh, workers, this, this.engine);
    this.rerouting = new Rerouting(shared, partition, (turnIds) => this.forEach('reroute', turnIds));
    this.alarm = new Alarm(() => this.tick(), this.signal, shared.mesh.complain);
  }

  /** Takes over from the last owner. Its workers get a fresh lease, as they had nobody to renew with. */
  async open(): Promise<void> {
    const { mesh, dispatch } = this.shared;
    const { partition, signal } = this;
    this.count = await persist(
      () => mesh.partitionCount(),
      () => !signal.aborted,
    );
    const turns: PendingTurn[] = [];
    for await (const page of this.scan(index.turns)) turns.push(...page.map(unpackTurn));
    for await (const page of this.scan(index.claims)) {
      for (const member of page) this.claims.grant(wordOf(member, 0), wordOf(member, 1));
    }
    for await (const [floor] of this.scan(index.floor)) if (floor) this.engine.floor = timeOf(floor);
    signal.throwIfAborted();
    dispatch.dispatcher.restore(partition, turns, (turnId) => this.claims.has(turnId));
    signal.addEventListener('abort', () => {
      dispatch.dispatcher.drop(partition);
      dispatch.advance();
    });
    await dispatch.bidding.renew(this);
    this.isOpen = true;
    this.alarm.set(0);
    this.door.openInbox();
    mesh.broadcast(subjects.resync, partition);
  }

  /** The partition that a task is in. */
  of(taskId: string): number {
    return partitionOf(taskId, this.count);
  }

  lose(): void {
    this.ending.abort();
  }

  async expireClaims(): Promise<void> {
    if (this.isOpen) await this.forEach('expire', this.claims.silent());
  }

  /** The members of one of its indexes, up to a time if one is given. */
  private async *scan(name: string, until?: number): AsyncGenerator<string[]> {
    const before = until === undefined ? undefined : sortable(until + 1);
    const request = { partition: this.partition, index: name, before, limit: PAGE };
    for (let after: string | undefined; !this.signal.aborted;) {
      const ask = (): Promise<string[]> => this.shared.mesh.bus.state('scan', { ...request, after });
      const page = await persist(ask, () => !this.signal.aborted);
      yield page;
      if (page.length < PAGE) return;
      after = page.at(-1);
    }
  }

  private async forEach(type: 'expire' | 'reroute', turnIds: string[]): Promise<void> {
    for (const chunk of chunks(turnIds, () => 1, PAGE)) {
      await Promise.all(chunk.map((turn_id) => this.tell({ type, task_id: taskOf(turn_id), turn_id })));
    }
  }

  /** The tree may have been removed since the reason for the command was seen. */
  private async tell(command: ClockCommand): Promise<void> {
    await this.engine.execute(command).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.code === 'not_found')) throw error;
    });
  }

  private follow({ tasks, measurements }: Decision): void {
    for (const measurement of measurements) count(this.partition, measurement);
    this.shared.history.add(measurements);
    for (const change of tasks) {
      this.claims.follow(change);
      this.alarm.set(dueOf(change.after));
    }
  }

  private async tick(): Promise<number> {
    for await (const page of this.scan(index.timers, Date.now())) {
      await Promise.all(page.map((member) => this.tell({ type: 'tick', task_id: wordOf(member, 1) })));
    }
    const [next] = await this.shared.mesh.bus.state('scan', {
      partition: this.partition,
      index: index.timers,
      limit: 1,
    });
    return next === undefined ? Infinity : timeOf(next);
  }
}

import { Inject, Injectable } from '@nestjs/common';
import { idsOfTurn, MESSAGE_FORMAT, subjects, taskOf, treeField } from '#contracts';
import type { Records, TraceContext, Work } from '#contracts';
import { Conditions, Dispatcher, type Decision, type Turn } from '#core';
import { channelMetrics, Mesh } from '#service';
import { spans, tracer } from '#telemetry/tracing';
import { Alarm } from '../alarm.js';
import { Bidding } from './bidding.js';
import { Committer } from '../commands/committer.js';
import { DirectoryCopy } from '../directory-copy.js';
import { Outbox } from '../commands/outbox.js';
import { Permits } from './permits.js';
import { SETTINGS, type RuntimeSettings } from '../settings.js';

/** Runs the dispatcher: tells it what was decided and what the directory says, and sends what it offers. */
@Injectable()
export class Dispatch {
  readonly dispatcher: Dispatcher;
  readonly bidding: Bidding;
  private readonly permits: Permits;
  /** The commits that new turns still wait for. */
  private readonly committing = new Map<string, Promise<boolean>>();
  private readonly traces = new WeakMap<Turn, TraceContext | undefined>();
  private readonly sent = new WeakMap<Turn, number>();

  constructor(
    private readonly mesh: Mesh,
    private readonly outbox: Outbox,
    directory: DirectoryCopy,
    committer: Committer,
    @Inject(SETTINGS) settings: RuntimeSettings,
  ) {
    this.dispatcher = new Dispatcher(settings.HANDBRAIN_CHANNEL_CAPACITY, settings.HANDBRAIN_RUNTIME_CAPACITY);
    this.permits = new Permits(mesh, this.dispatcher, this.advance);
    this.bidding = new Bidding(mesh, committer, this.dispatcher.lines, this.advance);
    const adopt = (): Promise<number> => {
      this.dispatcher.adopt(new Conditions(directory.all, Date.now()));
      this.permits.askAgain();
      this.advance();
      return Promise.resolve(this.dispatcher.conditions.until);
    };
    const endOfSuspension = new Alarm(adopt, mesh.signal, mesh.complain);
    directory.onRefresh.push(() => void adopt().then((until) => endOfSuspension.set(until)));
  }

  /** Is called as soon as it is decided, so that the next command is judged by it. */
  follow(partition: number, decision: Decision, committed: Promise<boolean>, tree: Records): void {
    const traceOf = (taskId: string): TraceContext | undefined => tracer && tree.get(treeField.trace(taskId))?.parent;
    for (const { turn_id } of decision.queued) {
      this.committing.set(turn_id, committed);
      void committed.then(() => this.committing.get(turn_id) === committed && this.committing.delete(turn_id));
    }
    for (const { queue, ...work } of decision.cancellations) {
      const trace = traceOf(work.task_id);
      committed
        .then((stored) => (stored ? this.cancel(queue, { partition, ...work, trace }) : undefined))
        .catch((error: unknown) => this.mesh.complain(error, { task_id: work.task_id }));
    }
    this.dispatcher.follow(partition, decision);
    for (const { turn_id } of tracer ? decision.queued : []) {
      const turn = this.dispatcher.turns.get(turn_id);
      if (turn) this.traces.set(turn, traceOf(taskOf(turn_id)));
    }
    this.advance();
  }

  readonly advance = (): void => {
    for (const turn of this.dispatcher.advance())
      this.offer(turn).catch((error: unknown) => this.mesh.complain(error, idsOfTurn(turn.turn_id)));
    this.permits.ask();
    this.bidding.place();
  };

  /**
   * Makes the broker rebuildable: offers again each turn, sent by the given time, that the broker does not have.
   *
   * A queue is first in, first out. So an offer that is unclaimed and older than the next message in line was lost,
   * whether by a broker that came back empty or old, or a worker that died before its claim. One that merely waits
   * for a slot is left alone, and one that is made twice is granted once.
   */
  async offerLost(until: number): Promise<void> {
    const sentAt = (turn: Turn): number => this.sent.get(turn) ?? Infinity;
    const old = this.dispatcher.pacing.offered().filter((turn) => sentAt(turn) <= until);
    for (const queue of new Set(old.map((turn) => turn.queue))) {
      const next = (await this.outbox.queues.peek(queue))?.offered_at ?? Infinity;
      const lost = old.filter((turn) => turn.queue === queue && sentAt(turn) < next);
      for (const { tenant, partition } of lost) channelMetrics.redelivered.inc({ tenant, class: 'work', partition });
      await Promise.all(lost.map((turn) => this.offer(turn)));
    }
  }

  private async offer(turn: Turn): Promise<void> {
    const { turn_id, partition, queue, suspect } = turn;
    await this.committing.get(turn_id);
    if (turn.stage !== 'offered') return;
    const offered_at = Date.now();
    this.sent.set(turn, offered_at);
    const work = { partition, task_id: taskOf(turn_id), turn_id, suspect, trace: this.traces.get(turn) };
    await this.send(queue, work, offered_at).catch((error: unknown) => {
      // So the next look finds it lost.
      this.sent.set(turn, 0);
      throw error;
    });
  }

  /** In the queue it would wait for every turn before it, and for a slot. The rules ask again if it is lost. */
  private async cancel(queue: string, work: Omit<Work, 'format' | 'offered_at'>): Promise<void> {
    const workers = this.dispatcher.conditions.workers(queue);
    const worker = workers[Math.floor(Math.random() * workers.length)];
    if (worker === undefined) await this.send(queue, work);
    else this.mesh.broadcast(subjects.cancels(worker), { queue, ...work });
  }

  private send(queue: string, work: Omit<Work, 'format' | 'offered_at'>, offered_at = Date.now()): Promise<void> {
    const span = work.trace && tracer?.begin({ ...spans.send('work', work), parent: work.trace });
    const sending = this.outbox.queues.send(queue, { format: MESSAGE_FORMAT, ...work, offered_at, trace: span?.trace });
    return span?.endWith(sending) ?? sending;
  }
}

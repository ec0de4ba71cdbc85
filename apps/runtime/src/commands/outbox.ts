import { Inject, Injectable } from '@nestjs/common';
import { KeyedLog, WorkQueues } from '#channels';
import {
  chunks,
  isMilestone,
  MESSAGE_FORMAT,
  jsonBytes,
  streams,
  subjects,
  type EventRecord,
  type LiveEvents,
  type Task,
  type Work,
} from '#contracts';
import type { Decision } from '#core';
import { Mesh } from '#service';
import { SETTINGS, type RuntimeSettings } from '../settings.js';

const MAX_EVENT_BYTES = 512 * 1024;
const TRANSIENT = { bytes: 32 << 20, forget_after: 60_000 };

/** A change of state without a reason is the common event, and is never large. */
const sizeOf = (event: EventRecord): number => ('state' in event && !event.reason ? 2500 : jsonBytes(event));

/** Sends what a committed decision has to say. What fails here is made good from state, or reported as a gap. */
@Injectable()
export class Outbox {
  readonly queues: WorkQueues<Work>;
  readonly output: KeyedLog<EventRecord>;
  private readonly transientOutput: KeyedLog<EventRecord>;

  constructor(
    private readonly mesh: Mesh,
    @Inject(SETTINGS) private readonly settings: RuntimeSettings,
  ) {
    this.queues = new WorkQueues(mesh.nats, streams.work);
    this.output = new KeyedLog(mesh.nats, streams.output, MESSAGE_FORMAT);
    this.transientOutput = new KeyedLog(mesh.nats, streams.transientOutput, MESSAGE_FORMAT);
  }

  /** The broker may have come back empty. */
  async ensureStreams(): Promise<void> {
    const { mesh, settings } = this;
    const replicas = settings.HANDBRAIN_NATS_REPLICAS;
    await Promise.all([
      mesh.bus.inbox.ensure(replicas),
      this.queues.ensure(replicas),
      this.output.ensure({ bytes: settings.HANDBRAIN_OUTPUT_MEGABYTES * 2 ** 20 }, replicas),
      this.transientOutput.ensure(TRANSIENT, replicas),
    ]).catch((cause: unknown) => {
      throw new Error(
        `NATS cannot keep the streams${replicas ? ` with ${replicas} replicas` : ''}: ${(cause as Error).message}`,
        { cause },
      );
    });
  }

  /** Resolves once the broker has the output, which slows a handler that emits faster than it can be kept. */
  async publish(
    { key, owner }: { key: string; owner?: string },
    { events, notices }: Decision,
    persistent: boolean,
    settled?: Task,
  ): Promise<void> {
    const { mesh } = this;
    const log = persistent ? this.output : this.transientOutput;
    for (const { worker, notice } of notices) mesh.broadcast(subjects.notices(worker), notice);
    const complain = (error: unknown): void =>
      mesh.complain(error, { task_id: events[0]?.task_id, run_id: events[0]?.run_id });
    const kept: Promise<void>[] = [];
    for (const batch of chunks(events, sizeOf, MAX_EVENT_BYTES)) {
      const output = batch.filter((event) => event.type === 'output');
      if (output.length > 0) kept.push(log.append(key, output).catch(complain));
      const live: LiveEvents = { owner, events: batch, settled: batch.at(-1) === events.at(-1) ? settled : undefined };
      mesh.broadcast(subjects.events(key, batch.some(isMilestone) ? 'milestone' : 'step'), live);
    }
    if (kept.length > 0) await Promise.all(kept);
  }
}

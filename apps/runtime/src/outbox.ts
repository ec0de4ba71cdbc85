import { Inject, Injectable } from '@nestjs/common';
import { KeyedLog, WorkQueues } from '#channels';
import {
  chunks,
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
import { SETTINGS, type RuntimeSettings } from './settings.js';

const MAX_EVENT_BYTES = 512 * 1024;
const WORK_AT_ONCE = 256;

/** A change of state without a reason is the common event, and is never large. */
const sizeOf = (event: EventRecord): number => ('state' in event && !event.reason ? 2500 : jsonBytes(event));

/** Sends what a committed decision has to say. What fails here is made good from state, or reported as a gap. */
@Injectable()
export class Outbox {
  readonly queues: WorkQueues<Work>;
  private readonly output: KeyedLog<EventRecord>;

  constructor(
    private readonly mesh: Mesh,
    @Inject(SETTINGS) private readonly settings: RuntimeSettings,
  ) {
    this.queues = new WorkQueues(mesh.nats, streams.work);
    this.output = new KeyedLog(mesh.nats, streams.output, MESSAGE_FORMAT);
  }

  /** The broker may have come back empty. */
  async ensureStreams(): Promise<void> {
    const { HANDBRAIN_OUTPUT_RETENTION: millis, HANDBRAIN_OUTPUT_MEGABYTES: megabytes } = this.settings;
    await Promise.all([
      this.mesh.bus.inbox.ensure(),
      this.queues.ensure(),
      this.output.ensure({ millis, bytes: megabytes * 2 ** 20 }),
    ]);
  }

  /** Resolves once the broker has the output, which slows a handler that emits faster than it can be kept. */
  async publish(partition: number, key: string, { events, work, notices }: Decision, settled?: Task): Promise<void> {
    const { mesh } = this;
    if (work.length > 0) this.offer(partition, work).catch(mesh.complain);
    for (const { worker, notice } of notices) mesh.broadcast(subjects.notices(worker), notice);
    const kept: Promise<void>[] = [];
    for (const batch of chunks(events, sizeOf, MAX_EVENT_BYTES)) {
      const output = batch.filter((event) => event.type === 'output');
      if (output.length > 0) kept.push(this.output.append(key, output).catch(mesh.complain));
      const live: LiveEvents = { events: batch, settled: batch.at(-1) === events.at(-1) ? settled : undefined };
      mesh.broadcast(subjects.events(key), live);
    }
    if (kept.length > 0) await Promise.all(kept);
  }

  private async offer(partition: number, offers: Decision['work']): Promise<void> {
    for (const chunk of chunks(offers, () => 1, WORK_AT_ONCE)) {
      await Promise.all(
        chunk.map(({ queue, work }) => this.queues.send(queue, { format: MESSAGE_FORMAT, partition, ...work })),
      );
    }
  }
}

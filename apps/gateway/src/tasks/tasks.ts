import { hash, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { stringify } from 'safe-stable-stringify';
import {
  callsAPerson,
  CONTEXT_CAP,
  isAtRest,
  isSettled,
  isTaskId,
  noSuchTask,
  rootIds,
  rootOf,
  sessionKeyOf,
} from '#contracts';
import type { Bearer, CreateCommand, EventRecord, Move, RootSpec, Said, Snapshot, Task, TaskRef } from '#contracts';
import { Spill } from '#service';
import { Backend } from '../backend.js';
import { Feed } from '../events/feed.js';
import { Holds } from '../events/holds.js';
import { invalidToken } from '../http/auth.js';
import { Intake } from './intake.js';

/** The same for two bodies that differ only in spacing or the order of their keys. */
const digest = (value: object): string => hash('sha256', stringify(value)).slice(0, 32);

/** How long a caller will wait, and the response whose closing ends the wait. */
export interface Waiting {
  millis: number;
  reply: FastifyReply;
}

/** For a request of another protocol, of which the spec or the move is only one reading. */
export interface Sent extends Said {
  /** What tells a repeated request from another one under the same key. */
  request: object;
}

/** What people can do with tasks, whichever route they come by. */
@Injectable()
export class Tasks {
  constructor(
    private readonly backend: Backend,
    private readonly feed: Feed,
    private readonly holds: Holds,
    private readonly intake: Intake,
  ) {}

  async submit(by: Bearer, spec: RootSpec, key: string | undefined, waiting?: Waiting, sent?: Sent): Promise<Task> {
    const { task_id, session_id } = rootIds(by, spec.session_id, key);
    const terms = await new Spill(this.backend.artifacts(by.tenant), task_id, CONTEXT_CAP).terms(spec, 'The task');
    const waits = waiting?.millis ? true : undefined;
    const command: CreateCommand = {
      type: 'create',
      task_id,
      session_id,
      by,
      spec: terms,
      digest: key && digest(sent?.request ?? spec),
      said: sent?.said,
      waits,
    };
    const create = (): Promise<Task | null> => this.intake.pass(by, () => this.backend.command(command));
    if (!waiting?.millis) return create() as Promise<Task>;
    const ref = { by, task_id };
    return this.wait(ref, waiting, async () => (await create()) && this.backend.snapshot(ref));
  }

  async get(ref: TaskRef, waiting: Waiting): Promise<Task> {
    if (!isTaskId(ref.task_id)) throw noSuchTask(ref.task_id);
    if (waiting.millis === 0) return (await this.backend.snapshot(ref)).task;
    return this.wait(ref, waiting, () => this.backend.snapshot(ref));
  }

  move(by: Bearer, task_id: string, move: Move, key: string = randomUUID(), sent?: Sent): Promise<Task> {
    return this.backend.command({
      ...move,
      task_id,
      by,
      message_id: digest([by, task_id, sent?.request ?? move, key]),
      said: sent?.said,
    }) as Promise<Task>;
  }

  /** Listens before it looks, so that nothing can happen unseen in between. `look` gives null for a new task. */
  private async wait(ref: TaskRef, { millis, reply }: Waiting, look: () => Promise<Snapshot | null>): Promise<Task> {
    const hold = this.holds.take(reply);
    const deadline = performance.now() + millis;
    const matters = (event: EventRecord): boolean =>
      callsAPerson(event)
        ? rootOf(event.task_id) === rootOf(ref.task_id)
        : 'state' in event && event.task_id === ref.task_id && isSettled(event.state);
    const listener = this.feed.listen(sessionKeyOf(ref.task_id), hold, matters, 'milestone');
    try {
      for (let seen = await look(); ; seen = await this.backend.snapshot(ref)) {
        const left = deadline - performance.now();
        if (seen && (isAtRest(seen.task.state) || seen.needs_person || left <= 0 || listener.closed)) return seen.task;
        await listener.next(left);
        if (hold.ended === 'token') throw invalidToken();
        if (listener.settled?.task_id === ref.task_id) return listener.settled;
      }
    } finally {
      listener.close();
    }
  }
}

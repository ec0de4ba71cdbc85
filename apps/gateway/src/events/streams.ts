import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  isoTime,
  isSettled,
  Refusal,
  rootOf,
  seesAll,
  sessionKey,
  sessionKeyOf,
  type Snapshot,
  type Task,
  type TaskRef,
} from '#contracts';
import type { Bearer } from '#contracts';
import { Backend } from '../backend.js';
import { cursorOf, readCursor } from './cursors.js';
import { Feed } from './feed.js';
import { Holds, type Hold } from './holds.js';
import type { Matters } from './listener.js';
import { foreignCursor, REMOVED, removedThrough, SessionReader, type Read, type Source } from './session-reader.js';
import { frameOf, sendFrames } from './sse.js';

type Sent = Read & { task?: Task };

/** Server-sent events. Closing a stream does nothing to its task. */
@Injectable()
export class Streams {
  constructor(
    private readonly backend: Backend,
    private readonly feed: Feed,
    private readonly holds: Holds,
    private readonly reader: SessionReader,
  ) {}

  session(reply: FastifyReply, by: Bearer, sessionId: string, after?: string): Promise<void> {
    const hold = this.holds.take(reply);
    const key = sessionKey(by.tenant, sessionId);
    return send(reply, hold, key, this.open(hold, { key, by }, resumePoint(reply, key, after, 0), 0));
  }

  /** `find` may create the task. It is called once there is room for the stream. */
  async task(reply: FastifyReply, find: () => TaskRef | Promise<TaskRef>, after?: string): Promise<void> {
    const hold = this.holds.take(reply);
    const ref = await find();
    const { task, event, after: start } = await this.backend.snapshot(ref);
    const key = sessionKeyOf(ref.task_id);
    const from = resumePoint(reply, key, after, start);
    if (isSettled(task.state) && from !== undefined && from >= event) reply.status(204).send();
    else await send(reply, hold, key, this.untilSettled(ref, start, this.open(hold, { key }, from, start)));
  }

  private open(hold: Hold, source: Source, from: number | undefined, start: number): AsyncIterable<Read[]> {
    const { key, by } = source;
    // Asked of each event, as the session may begin later, or be removed and begun again by another user.
    const matters: Matters = (_, owner) => !by || seesAll(by) || owner === by.user;
    const batches = this.reader.read(source, this.feed.listen(key, hold, matters), Math.max(from ?? 0, start), start);
    return (async function* () {
      if (from === undefined) yield [foreignCursor(start)];
      yield* batches;
    })();
  }

  private async *untilSettled(ref: TaskRef, start: number, batches: AsyncIterable<Read[]>): AsyncGenerator<Sent[]> {
    for await (const batch of batches) {
      // While this tree is stored, what was removed belonged to others.
      const tree = batch.filter((read) =>
        read.type === 'gap' ? read.detail !== REMOVED : rootOf(read.task_id) === rootOf(ref.task_id),
      );
      const settling = tree.findLast(
        (read) => 'state' in read && read.task_id === ref.task_id && isSettled(read.state),
      );
      // It may have been reworked, retried or removed since.
      const inDoubt = settling !== undefined || batch.length === 0 || batch.some(({ type }) => type === 'gap');
      const now = inDoubt ? await this.backend.snapshot(ref).catch(unlessRemoved) : undefined;
      if (inDoubt && now?.after !== start) {
        yield [removedThrough(batch.at(-1)?.seq ?? start)];
        return;
      }
      if (settling && now?.event === settling.seq) {
        yield [...tree.slice(0, tree.indexOf(settling)), { ...settling, task: now.task }];
        return;
      }
      if (tree.length > 0) yield tree;
    }
  }
}

function unlessRemoved(error: unknown): Snapshot | undefined {
  if (error instanceof Refusal && error.code === 'not_found') return undefined;
  throw error;
}

/** A browser that reconnects keeps its URL and adds the header, so the header is the newer of the two. */
function resumePoint(
  { request }: FastifyReply,
  key: string,
  after: string | undefined,
  start: number,
): number | undefined {
  const cursor = [request.headers['last-event-id'], after].find(Boolean);
  return cursor === undefined ? start : readCursor(key, String(cursor));
}

function send(reply: FastifyReply, hold: Hold, key: string, batches: AsyncIterable<Sent[]>): Promise<void> {
  async function* frames(): AsyncGenerator<string> {
    for await (const batch of batches) {
      if (hold.ended) return;
      yield batch.map((read) => frame(key, read)).join('');
    }
  }
  return sendFrames(reply, frames());
}

/** All readers of a session are given the same live event. */
const framed = new WeakMap<Sent, string>();

function frame(key: string, read: Sent): string {
  let text = framed.get(read);
  if (text === undefined) framed.set(read, (text = newFrame(key, read)));
  return text;
}

function newFrame(key: string, read: Sent): string {
  const { seq, at = Date.now(), type, ...rest } = read as Sent & { at?: number };
  const cursor = cursorOf(key, seq);
  const message_id = `${key}.${type === 'gap' ? 'g' : 'e'}${seq}`;
  const event = {
    type,
    task_id: null,
    run_id: null,
    turn_id: null,
    ...rest,
    cursor,
    message_id,
    timestamp: isoTime(at),
  };
  return frameOf(cursor, event);
}

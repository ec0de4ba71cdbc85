import { type StreamResponse, TaskState, type TaskStatus } from '@a2a-js/sdk';
import { isoTime, isSettled, noSuchTask, rootOf, sessionKeyOf } from '#contracts';
import type { Overview } from '#contracts';
import { textPart } from '#contracts/a2a';
import { cursorOf, readCursor } from '../events/cursors.js';
import type { Hold } from '../events/holds.js';
import { REMOVED, type Read } from '../events/session-reader.js';
import { invalidToken } from '../http/auth.js';
import { overviewOf, whileHeld, type Call } from './call.js';
import { artifactUpdates, statusUpdate } from './payloads.js';
import { isInterrupted, messageOf } from './status.js';
import { Tracker } from './tracker.js';
import { viewOf, type Detail, type View } from './view.js';

/** A payload of a stream, with the id that resumes just after it. */
export interface Update {
  id: string;
  payload: StreamResponse;
}

/** Just after an event or, with `nth`, after so many of the payloads that it gives. */
export interface Place {
  seq: number;
  nth?: number;
}

const idOf = (taskId: string, { seq, nth }: Place): string =>
  cursorOf(taskId, seq) + (nth === undefined ? '' : `.${nth}`);

/** Nothing unless `Last-Event-ID` names a place in this task's stream. */
export function resumePlace({ reply }: Call, { task, after, last }: Overview): Place | undefined {
  const [, cursor = '', nth] = /^(\d+\.\d+)(?:\.(\d+))?$/.exec(String(reply.request.headers['last-event-id'])) ?? [];
  const seq = readCursor(task.task_id, cursor);
  return seq !== undefined && after <= seq && seq <= last
    ? { seq, nth: nth === undefined ? nth : Number(nth) }
    : undefined;
}

const gistOf = ({ state, message }: TaskStatus): string =>
  JSON.stringify([state, message?.parts, state === TaskState.TASK_STATE_WORKING || message?.messageId]);

/** Makes one task's stream from its tree's events, so that any gateway can go on with it. */
export class Updates {
  private tracker: Tracker;
  private ended = false;

  constructor(
    private readonly call: Call,
    private readonly hold: Hold,
    private readonly overview: Overview,
    /** A send's stream ends when it is the client's turn. */
    private readonly endsOnInput: boolean,
  ) {
    this.tracker = Tracker.atCreation(overview);
  }

  /** The task as it was created, and all since. */
  async *fromStart(historyLength?: number): AsyncGenerator<Update> {
    const { after, said } = this.overview;
    yield await this.opening(after, said.slice(0, 1), historyLength);
    yield* this.read(after);
  }

  /** The task as it is, and all from here on. */
  async *fromNow(historyLength?: number): AsyncGenerator<Update> {
    const { overview } = this;
    this.tracker = Tracker.at(overview);
    const value = await this.view(overview, { historyLength });
    yield { id: idOf(value.id, { seq: overview.last }), payload: { payload: { $case: 'task', value } } };
    if (!isSettled(overview.task.state)) yield* this.read(overview.last);
  }

  /** The task as a message left it, and all since. It may have gone on, or ended, before it was read again. */
  async *since(before: Overview, historyLength?: number): AsyncGenerator<Update> {
    this.tracker = Tracker.settledSince(before, this.overview);
    yield await this.opening(before.last, this.overview.said, historyLength);
    if (!this.isClientsTurn(this.tracker.status)) yield* this.read(before.last);
  }

  /** What came before the place is read too, as the status there follows from it. */
  from(place: Place): AsyncGenerator<Update> {
    return this.read(this.overview.after, place);
  }

  private async opening(seq: number, said: unknown[], historyLength?: number): Promise<Update> {
    const view = await this.view({ ...this.overview, said }, { historyLength, artifacts: false });
    const value = { ...view, status: this.tracker.status, metadata: undefined };
    return { id: idOf(view.id, { seq }), payload: { payload: { $case: 'task', value } } };
  }

  private async *read(start: number, from: Place = { seq: start }): AsyncGenerator<Update> {
    const { call, hold, overview } = this;
    const { task_id } = overview.task;
    const key = sessionKeyOf(task_id);
    for await (const batch of call.reader.read({ key }, call.feed.listen(key, hold), start, overview.after)) {
      if (batch.length === 0) await this.current();
      for (const read of batch) {
        const isNews = read.seq > from.seq || (read.seq === from.seq && from.nth !== undefined);
        const payloads = await this.take(read, isNews);
        for (const [i, payload] of payloads.entries()) {
          if (hold.ended) break;
          const nth = i + 1 < payloads.length ? i + 1 : undefined;
          if (read.seq > from.seq || i >= (from.nth ?? 0)) yield { id: idOf(task_id, { seq: read.seq, nth }), payload };
        }
        if (this.ended) return;
      }
    }
    if (hold.ended === 'token') throw invalidToken();
  }

  private async take(read: Read, isNews: boolean): Promise<StreamResponse[]> {
    const { task_id } = this.overview.task;
    if (read.type === 'gap') {
      if (read.detail === REMOVED) await this.current();
      return isNews && read.detail !== REMOVED ? this.progress(read.seq, Date.now(), read.detail, { gap: true }) : [];
    }
    if (rootOf(read.task_id) !== task_id) return [];
    if (read.type === 'output')
      return isNews ? this.progress(read.seq, read.at, read.text, { progress: true, task_id: read.task_id }) : [];
    if ('state' in read && read.task_id === task_id && isSettled(read.state))
      return isNews ? this.ending(read.seq) : [];

    const before = this.tracker.status;
    await this.tracker.take(read, () => this.current());
    const status = this.tracker.status;
    if (!isNews || gistOf(status) === gistOf(before)) return [];
    if (!isInterrupted(status)) return [statusUpdate(this.overview.task, status)];
    // What it has stored so far may be what the question is about.
    const view = await this.view(await this.current(), { historyLength: 0 });
    const holds = gistOf(view.status) === gistOf(status);
    const update = statusUpdate(this.overview.task, status);
    // A sender would answer a question that is gone, and that answer would go to the next.
    if (!holds) return this.isClientsTurn(status) ? [] : [update];
    this.ended = this.isClientsTurn(status);
    return [...artifactUpdates(view), update];
  }

  /** It may have been reworked or retried since. */
  private async ending(seq: number): Promise<StreamResponse[]> {
    const now = await this.current();
    this.ended = now.event === seq;
    if (!this.ended) return [];
    const view = await this.view(now, { historyLength: 0 });
    return [...artifactUpdates(view), statusUpdate(now.task, view.status)];
  }

  /** While the task is interrupted, its status message must stay the question. */
  private progress(seq: number, at: number, text: string, ours: object): StreamResponse[] {
    const { task } = this.overview;
    if (isInterrupted(this.tracker.status)) return [];
    const message = messageOf(task, `${task.task_id}.e${seq}`, [textPart(text)], ours);
    return [statusUpdate(task, { state: TaskState.TASK_STATE_WORKING, message, timestamp: isoTime(at) })];
  }

  /** A permission may be granted out of band, so that stream stays open. */
  private isClientsTurn({ state }: TaskStatus): boolean {
    return this.endsOnInput && state === TaskState.TASK_STATE_INPUT_REQUIRED;
  }

  private view(overview: Overview, detail: Detail): Promise<View> {
    return whileHeld(this.hold, () => viewOf(this.call, overview, detail));
  }

  /** A tree that was removed and made again is another task. */
  private async current(): Promise<Overview> {
    const now = await whileHeld(this.hold, () => overviewOf(this.call, this.overview.task.task_id));
    if (now.after !== this.overview.after) throw noSuchTask(this.overview.task.task_id);
    return now;
  }
}

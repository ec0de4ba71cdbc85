import { type StreamResponse, TaskState, type TaskStatus } from '@a2a-js/sdk';
import { isoTime, isSettled, MAX_QUESTIONS, noSuchTask, questionView, rootOf, sessionKeyOf, taskOf } from '#contracts';
import type { EventRecord, Overview } from '#contracts';
import { textPart } from '#contracts/a2a';
import { cursorOf, readCursor } from '../events/cursors.js';
import type { Hold } from '../events/holds.js';
import { REMOVED, type Read } from '../events/session-reader.js';
import { invalidToken } from '../http/auth.js';
import { overviewOf, type Call } from './call.js';
import { artifactUpdates, statusUpdate } from './payloads.js';
import { isInterrupted, messageOf, standingIn, statusOf, type Standing } from './status.js';
import { viewOf } from './view.js';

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
  cursorOf(sessionKeyOf(taskId), seq) + (nth === undefined ? '' : `.${nth}`);

/** Nothing unless `Last-Event-ID` names a place in this task's stream. */
export function resumePlace({ reply }: Call, { task, after, last }: Overview): Place | undefined {
  const [, cursor = '', nth] = /^(\d+\.\d+)(?:\.(\d+))?$/.exec(String(reply.request.headers['last-event-id'])) ?? [];
  const seq = readCursor(sessionKeyOf(task.task_id), cursor);
  return seq !== undefined && after <= seq && seq <= last
    ? { seq, nth: nth === undefined ? nth : Number(nth) }
    : undefined;
}

const gistOf = ({ state, message }: TaskStatus): string =>
  JSON.stringify([state, message?.parts, state === TaskState.TASK_STATE_WORKING || message?.messageId]);

/** States in which a task keeps its questions. In any other it may have dropped them, which no event tells. */
const ASKING = ['input_required', 'auth_required', 'halted'];

/** Makes one task's stream from its tree's events, so that every gateway makes the same. */
export class Updates {
  private standing: Standing;
  private hasMoreQuestions = false;
  private ended = false;

  constructor(
    private readonly call: Call,
    private readonly hold: Hold,
    private readonly overview: Overview,
    /** A send's stream ends when it is the client's turn. */
    private readonly endsOnInput: boolean,
  ) {
    const now = standingIn(overview);
    const changed_at = Date.parse(overview.task.created_at);
    this.standing = { ...now, state: 'queued', reason: null, started: false, questions: [], changed_at };
  }

  /** The task as it was created, and all since. */
  async *fromStart(historyLength?: number): AsyncGenerator<Update> {
    const { overview } = this;
    yield await this.opening(overview.after, overview.said.slice(0, 1), historyLength);
    yield* this.read(overview.after, { seq: overview.after });
  }

  /** The task as it is, and all from here on. */
  async *fromNow(historyLength?: number): AsyncGenerator<Update> {
    const { overview } = this;
    this.standing = standingIn(overview);
    this.hasMoreQuestions = overview.more_questions;
    const value = await viewOf(this.call, overview, { historyLength });
    yield { id: idOf(value.id, { seq: overview.last }), payload: { payload: { $case: 'task', value } } };
    if (!isSettled(overview.task.state)) yield* this.read(overview.last, { seq: overview.last });
  }

  /** The task as a message left it, and all since. It may have gone on, or ended, before it was read again. */
  async *since(before: Overview, historyLength?: number): AsyncGenerator<Update> {
    const { overview } = this;
    const was = standingIn(before);
    const isResumed = was.state === 'halted' && overview.event !== before.event;
    const questions = was.questions.filter((one) =>
      overview.questions.some((open) => open.question_id === one.question_id),
    );
    this.standing = { ...was, questions, ...(isResumed && { state: 'waiting' }) };
    this.hasMoreQuestions = before.more_questions;
    const status = statusOf(this.standing);
    yield await this.opening(before.last, overview.said, historyLength);
    if (!this.isClientsTurn(status)) yield* this.read(before.last, { seq: before.last });
  }

  /** What came before the place is read too, as the status there follows from it. */
  from(place: Place): AsyncGenerator<Update> {
    return this.read(this.overview.after, place);
  }

  private async opening(seq: number, said: unknown[], historyLength?: number): Promise<Update> {
    const view = await viewOf(this.call, { ...this.overview, said }, { historyLength, artifacts: false });
    const value = { ...view, status: statusOf(this.standing), metadata: undefined };
    return { id: idOf(view.id, { seq }), payload: { payload: { $case: 'task', value } } };
  }

  private async *read(start: number, from: Place): AsyncGenerator<Update> {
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
    const { task_id } = this.standing;
    if (read.type === 'gap') {
      if (read.detail === REMOVED) await this.current();
      return isNews && read.detail !== REMOVED ? this.progress(read.seq, Date.now(), read.detail, { gap: true }) : [];
    }
    if (rootOf(read.task_id) !== task_id) return [];
    if (read.type === 'output')
      return isNews ? this.progress(read.seq, read.at, read.text, { progress: true, task_id: read.task_id }) : [];
    if ('state' in read && read.task_id === task_id && isSettled(read.state))
      return isNews ? this.ending(read.seq) : [];

    const before = statusOf(this.standing);
    await this.fold(read);
    const status = statusOf(this.standing);
    if (!isNews || gistOf(status) === gistOf(before)) return [];
    if (!isInterrupted(status)) return [statusUpdate(this.standing, status)];
    // What it has stored so far may be what the question is about.
    const view = await viewOf(this.call, await this.current(), { historyLength: 0 });
    const holds = gistOf(view.status) === gistOf(status);
    this.ended = holds && this.isClientsTurn(status);
    return [...(holds ? artifactUpdates(view) : []), statusUpdate(this.standing, status)];
  }

  private async fold(event: EventRecord): Promise<void> {
    const { standing } = this;
    standing.changed_at = event.at;
    const others = (id: string): Standing['questions'] => standing.questions.filter((one) => one.question_id !== id);
    let inDoubt = false;
    if (event.type === 'question.asked' && !standing.questions.some((one) => one.question_id === event.question_id)) {
      this.hasMoreQuestions ||= standing.questions.length >= MAX_QUESTIONS;
      if (!this.hasMoreQuestions) standing.questions = [...standing.questions, questionView(event)];
    } else if (event.type === 'question.answered') {
      standing.questions = others(event.question_id);
      inDoubt = this.hasMoreQuestions;
    } else if ('state' in event) {
      const { state, reason, seq } = event;
      if (event.task_id === standing.task_id)
        Object.assign(standing, { state, reason, event: seq, started: standing.started || state === 'running' });
      inDoubt = !ASKING.includes(state) && standing.questions.some((one) => taskOf(one.question_id) === event.task_id);
    }
    if (!inDoubt) return;
    const { questions, more_questions } = await this.current();
    const isOpen = (id: string): boolean => questions.some((one) => one.question_id === id);
    standing.questions = this.hasMoreQuestions
      ? questions
      : standing.questions.filter((one) => isOpen(one.question_id));
    this.hasMoreQuestions &&= more_questions;
  }

  /** It may have been reworked or retried since. */
  private async ending(seq: number): Promise<StreamResponse[]> {
    const now = await this.current();
    this.ended = now.event === seq;
    if (!this.ended) return [];
    const view = await viewOf(this.call, now, { historyLength: 0 });
    return [...artifactUpdates(view), statusUpdate(now.task, view.status)];
  }

  /** While the task is interrupted, its status message must stay the question. */
  private progress(seq: number, at: number, text: string, ours: object): StreamResponse[] {
    const { standing } = this;
    if (isInterrupted(statusOf(standing))) return [];
    const message = messageOf(standing, `${standing.task_id}.e${seq}`, [textPart(text)], ours);
    return [statusUpdate(standing, { state: TaskState.TASK_STATE_WORKING, message, timestamp: isoTime(at) })];
  }

  /** A permission may be granted out of band, so that stream stays open. */
  private isClientsTurn({ state }: TaskStatus): boolean {
    return this.endsOnInput && state === TaskState.TASK_STATE_INPUT_REQUIRED;
  }

  /** A tree that was removed and made again is another task. */
  private async current(): Promise<Overview> {
    const now = await overviewOf(this.call, this.standing.task_id);
    if (now.after !== this.overview.after) throw noSuchTask(this.standing.task_id);
    return now;
  }
}

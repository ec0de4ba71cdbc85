import type { TaskStatus } from '@a2a-js/sdk';
import { MAX_QUESTIONS, questionView, taskOf } from '#contracts';
import type { EventRecord, Overview, Question, TaskState } from '#contracts';
import { standingIn, statusOf, type Standing } from './status.js';

/** States in which a task keeps its questions. In any other it may have dropped them, which no event tells. */
const ASKING: TaskState[] = ['input_required', 'auth_required', 'halted'];

const isAmong = (questions: Question[], { question_id }: Pick<Question, 'question_id'>): boolean =>
  questions.some((one) => one.question_id === question_id);

/** Follows how a tree stands, event by event. It holds only the oldest questions, as an overview does. */
export class Tracker {
  private constructor(
    readonly standing: Standing,
    private hasMoreQuestions: boolean,
  ) {}

  static atCreation(overview: Overview): Tracker {
    const changed_at = Date.parse(overview.task.created_at);
    const fresh = { state: 'queued', reason: null, started: false, changed_at } as const;
    return new Tracker({ ...standingIn(overview), ...fresh, questions: [] }, false);
  }

  static at(overview: Overview): Tracker {
    return new Tracker(standingIn(overview), overview.more_questions);
  }

  /** As it stood `before`, less what a message has settled since. */
  static settledSince(before: Overview, now: Overview): Tracker {
    const was = standingIn(before);
    const state = was.state === 'halted' && now.event !== before.event ? 'waiting' : was.state;
    const left = was.questions.filter((one) => isAmong(now.questions, one));
    const questions = left.length === 0 && before.more_questions ? now.questions : left;
    return new Tracker({ ...was, state, questions }, before.more_questions);
  }

  get status(): TaskStatus {
    return statusOf(this.standing);
  }

  /** `current` is asked where the events leave the open questions in doubt. */
  async take(event: EventRecord, current: () => Promise<Overview>): Promise<void> {
    const { standing } = this;
    standing.changed_at = event.at;
    if (event.type === 'question.asked' && !isAmong(standing.questions, event)) {
      this.hasMoreQuestions ||= standing.questions.length >= MAX_QUESTIONS;
      if (!this.hasMoreQuestions) standing.questions = [...standing.questions, questionView(event)];
    } else if (event.type === 'question.answered') {
      standing.questions = standing.questions.filter((one) => one.question_id !== event.question_id);
      if (this.hasMoreQuestions) this.correct(await current());
    } else if ('state' in event) {
      const { task_id, state, reason, seq } = event;
      if (task_id === standing.task_id)
        Object.assign(standing, { state, reason, event: seq, started: standing.started || state === 'running' });
      if (!ASKING.includes(state) && standing.questions.some((one) => taskOf(one.question_id) === task_id))
        this.correct(await current());
    }
  }

  private correct({ questions, more_questions }: Overview): void {
    const { standing } = this;
    standing.questions = this.hasMoreQuestions
      ? questions
      : standing.questions.filter((one) => isAmong(questions, one));
    this.hasMoreQuestions &&= more_questions;
  }
}

import { Role, TaskState, type Message, type Part, type TaskStatus } from '@a2a-js/sdk';
import { isoTime, isSettled } from '#contracts';
import type { Outline, Overview, Question, Reason, Task } from '#contracts';
import { OURS, textPart } from '#contracts/a2a';

const { TASK_STATE_INPUT_REQUIRED, TASK_STATE_AUTH_REQUIRED, TASK_STATE_WORKING, TASK_STATE_COMPLETED } = TaskState;

const STATES: Partial<Record<Task['state'], TaskState>> = {
  halted: TASK_STATE_INPUT_REQUIRED,
  completed: TASK_STATE_COMPLETED,
  archived: TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  canceled: TaskState.TASK_STATE_CANCELED,
  rejected: TaskState.TASK_STATE_REJECTED,
};

/** A task that waits for a further turn is queued again, which to A2A would be a step back. */
export function stateOf({ state, started, question }: Pick<Outline, 'state' | 'started' | 'question'>): TaskState {
  const asking = question && (question.permission === undefined ? TASK_STATE_INPUT_REQUIRED : TASK_STATE_AUTH_REQUIRED);
  return (
    STATES[state] ?? asking ?? (state === 'queued' && !started ? TaskState.TASK_STATE_SUBMITTED : TASK_STATE_WORKING)
  );
}

export const isInterrupted = ({ state }: TaskStatus): boolean =>
  state === TASK_STATE_INPUT_REQUIRED || state === TASK_STATE_AUTH_REQUIRED;

export type Ids = Pick<Task, 'task_id' | 'session_id'>;

/** All that a status follows from. */
export interface Standing extends Ids, Pick<Outline, 'state' | 'started' | 'changed_at'> {
  reason?: Reason | null;
  /** The event that announced the state. */
  event: number;
  questions: Question[];
}

export function standingIn({ task, event, questions, changed_at }: Overview): Standing {
  const { task_id, session_id, state, reason, runs } = task;
  return { task_id, session_id, state, reason, started: runs.length > 0, event, questions, changed_at };
}

export const messageOf = ({ task_id, session_id }: Ids, messageId: string, parts: Part[], ours?: object): Message => ({
  messageId,
  contextId: session_id,
  taskId: task_id,
  role: Role.ROLE_AGENT,
  parts,
  metadata: ours && { [OURS]: ours },
  extensions: [],
  referenceTaskIds: [],
});

export const questionMessage = (ids: Ids, { question, ...terms }: Question): Message =>
  messageOf(ids, terms.question_id, [textPart(question)], terms);

/** The question that a message answers. It is the oldest, so that a later one never takes its place unseen. */
export const askedIn = ({ state, questions }: Standing): Question | undefined =>
  state === 'halted' || isSettled(state) ? undefined : questions[0];

const HOW_TO_RESUME = 'Cancel the task, or resume it by sending { "stop_conditions": { … } } with the raised limits.';
/** Their reasons tell of the work's inside, or of a question that is gone. */
const SILENT: Task['state'][] = ['waiting', 'input_required', 'auth_required'];

export function statusOf(standing: Standing): TaskStatus {
  const { task_id, state, reason, event, changed_at } = standing;
  const question = askedIn(standing);
  const status = { state: stateOf({ ...standing, question }), timestamp: isoTime(changed_at) };
  if (question) return { ...status, message: questionMessage(standing, question) };
  // A task that was just resumed still has the halt as its reason.
  if (!reason || reason.code === 'halted' || SILENT.includes(state)) return { ...status, message: undefined };
  const text = state === 'halted' ? `${reason.message}\n${HOW_TO_RESUME}` : reason.message;
  return { ...status, message: messageOf(standing, `${task_id}.e${event}`, [textPart(text)], { reason }) };
}

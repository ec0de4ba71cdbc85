import { isSettled } from './task.js';
import type { Question, Reason, RunOutcome, Task, TaskState } from './task.js';

export interface StateChange {
  type: `task.${TaskState}`;
  state: TaskState;
  reason?: Reason;
  /** These are on a child's first event, or when they change, so that a reader can draw the tree. */
  parent_id?: string;
  name?: string;
  agent_id?: string;
}

interface RunEnded {
  type: 'run.ended';
  outcome: Exclude<RunOutcome, 'submitted'>;
  error?: string;
}

interface QuestionAsked extends Question {
  type: 'question.asked';
}

interface QuestionAnswered {
  type: 'question.answered';
  question_id: string;
  by: string;
}

/** A person is to review one version of the result. */
interface ReviewRequested {
  type: 'review.requested';
  version: number;
  to: string;
}

/** An agent that was offered the task has declined it, or has not answered. */
interface OfferRefused {
  type: 'offer.refused';
  agent_id: string;
  reason: Reason;
}

interface OutputEmitted {
  type: 'output';
  text: string;
}

export type EventBody =
  StateChange | RunEnded | QuestionAsked | QuestionAnswered | ReviewRequested | OfferRefused | OutputEmitted;

/** An event inside the mesh. `seq` counts up in its session, without holes. */
export type EventRecord = EventBody & { seq: number; at: number; task_id: string; run_id?: string; turn_id?: string };

const CALLS_A_PERSON: EventRecord['type'][] = ['question.asked', 'review.requested', 'task.halted'];

export const callsAPerson = ({ type }: EventRecord): boolean => CALLS_A_PERSON.includes(type);

/** Whether it may end a wait for a task. */
export const isMilestone = (event: EventRecord): boolean =>
  callsAPerson(event) || ('state' in event && isSettled(event.state));

/** What is published of one decision. */
export interface LiveEvents {
  /** Of the session. */
  owner?: string;
  events: EventRecord[];
  /** The root, if these events settle it and it is small, which spares those who wait for it a read. */
  settled?: Task;
}

interface Envelope {
  /** Resumes a stream just after this event. It is the SSE `id`. */
  cursor: string;
  message_id: string;
  timestamp: string;
}

export type TaskEvent = EventBody &
  Envelope & {
    task_id: string;
    run_id: string | null;
    turn_id: string | null;
    /** The whole task, on the event that ends a task's stream. */
    task?: Task;
  };

/** Stands for events that can no longer be read, or for a cursor that is not this session's. */
interface Gap extends Envelope {
  type: 'gap';
  detail: string;
  task_id: null;
  run_id: null;
  turn_id: null;
}

export type SessionEvent = TaskEvent | Gap;

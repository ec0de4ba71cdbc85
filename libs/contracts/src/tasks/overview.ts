import type { Bearer } from './ids.js';
import type { Snapshot, TaskRef } from '../wire/state-api.js';
import type { Question, TaskState } from './task.js';

/** Of those that are open in a tree, an overview has so many. */
export const MAX_QUESTIONS = 20;

/** A root, to a caller that takes its whole tree for one task. */
export interface Overview extends Snapshot {
  /** The oldest that are open anywhere in the tree. */
  questions: Question[];
  more_questions: boolean;
  /** When its state, or what waits for a person, last changed. */
  changed_at: number;
  /** The tree's last event. */
  last: number;
  said: unknown[];
}

/** As much of an overview as a list is sorted and filtered by. */
export interface Outline extends Pick<Overview, 'changed_at'> {
  task_id: string;
  state: TaskState;
  /** It has had a run. */
  started: boolean;
  /** The oldest that is open in the tree. */
  question?: Pick<Question, 'permission'>;
}

/** The messages of a conversation, in their protocol's own form. The mesh keeps them, and never reads them. */
export interface Said {
  said?: unknown[];
}

export interface OverviewApi {
  /** Null for a child too. */
  overview: (request: TaskRef) => Overview | null;
  /** The newest roots that a conversation began with this agent or team: the caller's, or all if they see all. */
  outlines: (request: { by: Bearer; to: string; session_id?: string }) => Outline[];
}

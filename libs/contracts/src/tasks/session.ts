import type { Spilled } from '../context/spilled.js';
import type { TaskState } from './task.js';

/** One root task of a session. `result` is null until it has completed. */
export interface HistoryItem extends Spilled {
  task_id: string;
  state: TaskState;
  input: unknown;
  result: unknown;
}

export interface Session {
  session_id: string;
  /** The latest root tasks, oldest first. */
  history: HistoryItem[];
  /** Leads to the history before this page. */
  next_cursor: string | null;
  state: Record<string, unknown>;
}

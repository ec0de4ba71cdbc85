import type { TaskState } from '#contracts';

/** Whether anything more happens to a task before someone acts on it. */
const OPEN: Record<TaskState, boolean> = {
  queued: true,
  running: true,
  waiting: true,
  input_required: true,
  auth_required: true,
  submitted: true,
  halted: true,
  accepted: false,
  completed: false,
  archived: false,
  failed: false,
  canceled: false,
  rejected: false,
};

export const STATES = Object.keys(OPEN) as TaskState[];
export const FAILED: TaskState[] = ['failed', 'rejected'];

export const isOpen = (state: TaskState): boolean => OPEN[state];

import { isoTime } from '#contracts';
import type { CauseCode, CommandWords, TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { whyNotAssignable } from '../teams/assigning.js';

export type Task = Readonly<TaskRecord>;

/** One cause of one task's wait. */
export interface Found {
  code: CauseCode;
  message: string;
  on?: string;
  /** The default is when the task's state last changed. */
  since?: string;
  until?: string | null;
  ahead?: string;
  commands?: CommandWords[];
}

export const timeOrNull = (millis?: number | null): string | null =>
  typeof millis === 'number' ? isoTime(millis) : null;

export const quoted = (name: string): string => JSON.stringify(name);

export const reassigning = (d: Draft, task: Task): CommandWords[] =>
  whyNotAssignable(d, task) ? [] : [['reassign', task.task_id, '--agent', 'AGENT']];

const MAX_MESSAGE_LENGTH = 1000;

export const clipped = (text: string): string =>
  text.length > MAX_MESSAGE_LENGTH ? `${text.slice(0, MAX_MESSAGE_LENGTH).replace(/\p{Surrogate}$/u, '')}…` : text;

const MAX_LISTED = 20;

/** The first of each group, with its size, and how many groups were left out. */
export function grouped<T>(
  all: T[],
  keyOf: (one: T) => unknown[],
): { listed: (T & { count: number })[]; more: number } {
  const groups = new Map<string, T & { count: number }>();
  for (const one of all) {
    const key = JSON.stringify(keyOf(one));
    const group = groups.get(key) ?? { ...one, count: 0 };
    group.count += 1;
    groups.set(key, group);
  }
  return { listed: [...groups.values()].slice(0, MAX_LISTED), more: Math.max(0, groups.size - MAX_LISTED) };
}

import type { ChildSpec } from '../tasks/task.js';

/** `input` or a task's name, and then the fields to follow in that input or result: `research.notes.0`. */
export type Source = string;

/** One source for a whole value, or one for each of its fields. */
export type Sources = Source | Record<string, Source>;

export interface PlanTask extends ChildSpec {
  name: string;
  /** Fields are added to `input`. With neither of the two, it gets the input of the team's task. */
  input_from?: Sources;
}

/** The source that is the input of the team's task. No task of a plan may have this name. */
export const INPUT = 'input';

export function parseSource(source: Source): { name: string; path: string[] } {
  const [name = '', ...path] = source.split('.');
  return { name, path };
}

/** The tasks whose results the sources take from. */
export function namesIn(sources: Sources = {}): string[] {
  const all = typeof sources === 'string' ? [sources] : Object.values(sources);
  return [...new Set(all.map((source) => parseSource(source).name))].filter((name) => name !== INPUT);
}

/** To take input from a task is to depend on it. */
export const needsOf = ({ depends_on = [], input_from }: PlanTask): string[] => [
  ...new Set([...depends_on, ...namesIn(input_from)]),
];

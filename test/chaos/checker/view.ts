import type { Execution, Final, History, Move, Reading, Setup, Submission } from '../history.js';

/** The rule that was broken, and the evidence. */
export type Violation = [rule: string, evidence: string];
export type Check = (view: View) => Iterable<Violation>;

export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

export const hasResult = ({ state }: Final): boolean => ['accepted', 'completed', 'archived'].includes(state);

/** A history, with the look-ups that the checks share. */
export class View {
  readonly setup: Setup;
  readonly tasks: Map<string, Final>;
  /** By root. */
  readonly trees: Map<string, Final[]>;
  readonly moves: Map<string, Move[]>;
  readonly executions: Map<string, Execution>;
  /** By session. */
  readonly replays: Map<string, Reading>;
  /** Each submission that was acknowledged and whose root exists. */
  readonly roots: { submission: Submission; root: Final }[];

  constructor(readonly history: History) {
    const { setup, tasks, moves, executions, readings, submissions } = history;
    if (!setup[0]) throw new Error('This is no history of the chaos suite, as it has no setup');
    this.setup = setup[0];
    this.tasks = new Map(tasks.map((task) => [task.task_id, task]));
    this.trees = groupBy(tasks, ({ root_id }) => root_id);
    this.moves = groupBy(moves, ({ task_id }) => task_id);
    this.executions = new Map(executions.map((execution) => [execution.id, execution]));
    this.replays = new Map(readings.filter(({ live }) => !live).map((reading) => [reading.session_id, reading]));
    this.roots = submissions.flatMap((submission) => {
      const root = this.tasks.get(submission.task_id ?? '');
      return root ? [{ submission, root }] : [];
    });
  }

  runOf({ task_id, run }: { task_id: string; run: number }): Final['runs'][number] | undefined {
    return this.tasks.get(task_id)?.runs[run - 1];
  }

  movesOn(task_id: string, kind: Move['move']): Move[] {
    return this.moves.get(task_id)?.filter(({ move }) => move === kind) ?? [];
  }
}

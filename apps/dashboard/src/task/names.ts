import type { Task, TaskSummary } from '#contracts';

/** Only a child has a name, so a root goes by what it asks for. */
export const titleOf = ({ name, capability, team, agent, task_id }: Task | TaskSummary): string =>
  name ?? capability ?? team ?? agent ?? task_id;

/** A large one is only a reference. */
export const goalOf = ({ goal, spilled }: Task): string | undefined => (spilled?.includes('goal') ? undefined : goal);

/** Safe to paste into a shell, whatever an agent put in it. */
export const commandLine = (words: string[]): string =>
  ['handbrain', ...words]
    .map((word) => (/^[\w.:/@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ');

import type { Task } from '#contracts';

type Named = Pick<Task, 'task_id' | 'name' | 'executor'> & { capability?: string | null; team?: string | null };

/** Only a child has a name, so a root goes by what it asks for. */
export const titleOf = ({ name, capability, team, executor, task_id }: Named): string =>
  name ?? capability ?? team ?? executor ?? task_id;

/** Safe to paste into a shell, whatever an agent put in it. */
export const commandLine = (words: string[]): string =>
  ['handbrain', ...words]
    .map((word) => (/^[\w.:/@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ');

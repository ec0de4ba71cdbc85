import type { Output, Task } from '#sdk';
import { DEFAULT_DATA } from '../connection.js';
import { commandLine } from '../terminal/hints.js';
import { safeLine } from '../terminal/text.js';
import { invocation, shortest, TEAM_FILES } from './package-files.js';

const MAX_QUESTIONS_SHOWN = 20;

/** The result of the example's editor. */
export interface Digest {
  file: string;
  documents: number;
  quotes: number;
}

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** Paragraphs that say what was written, and what was not. */
export function outcome({ result, open_questions }: Output<Digest>): string[] {
  const contents = `${count(result.quotes, 'checked quote')} from ${count(result.documents, 'document')}`;
  const written = `The digest is in ${safeLine(result.file)}: ${contents}.`;
  if (open_questions.length === 0) return [written];
  const lines = open_questions.slice(0, MAX_QUESTIONS_SHOWN).map((question) => `  - ${safeLine(String(question))}`);
  if (open_questions.length > lines.length) lines.push('  The digest names the others.');
  return [written, ['Open questions:', ...lines].join('\n')];
}

/** Paragraphs of commands that work in the current folder. */
export function nextSteps({ task_id, input }: Task, data: string, stopped: boolean): string[] {
  const command = (...words: string[]): string =>
    `  ${commandLine(words, data === DEFAULT_DATA ? undefined : data, invocation())}`;
  const uses = [
    `${stopped ? 'Then, in another terminal,' : 'The mesh is still running. You can'} look at this task and its artifacts, sign it off, or start another:`,
    command('show', task_id),
    command('artifacts', task_id),
    command('accept', task_id),
    command('run', '--team', 'digest', '--input', JSON.stringify(input)),
  ].join('\n');
  if (!stopped) return [uses];
  return [`The mesh has stopped. To keep it running:\n${command('up', ...TEAM_FILES.map(shortest))}`, uses];
}

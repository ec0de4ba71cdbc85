import { commandsFor, type Question, type ReviewRequest } from '#contracts';
import { safeJson, safeLine } from './text.js';

const quote = (word: string): string => (/^[\w./@:+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const AS_CALLED = process.env.npm_command === 'exec' ? ['npx', 'handbrain'] : ['handbrain'];

/** A command to copy, which reaches the same mesh as the one that printed it. */
export function commandLine(words: string[], data: string | undefined, program: string[] = AS_CALLED): string {
  return safeLine([...program, ...words, ...(data === undefined ? [] : ['--data', data])].map(quote).join(' '));
}

export function answerCommand({ question_id }: Question, data: string | undefined): string {
  return commandLine(['answer', question_id, 'ANSWER'], data);
}

/** Each of them settles what waits for a person. */
export function settlingCommands(item: Parameters<typeof commandsFor>[0], data: string | undefined): string[] {
  return commandsFor(item, Date.now()).map((words) => commandLine(words, data));
}

/** The question, with what kind of answer it takes where its schema tells. */
export function questionText({ question, schema, about }: Omit<Question, 'question_id'>): string {
  const choices = schema?.type === 'boolean' ? ['yes', 'no'] : (schema?.enum ?? schema?.type ?? []);
  const words = [choices].flat().map((choice) => (typeof choice === 'string' ? choice : JSON.stringify(choice)));
  const asked = safeLine(words.length > 0 ? `${question} (${words.join(' | ')})` : question);
  return about === undefined ? asked : `${asked} About: ${safeJson(about)}`;
}

export const reviewText = ({ version, to }: ReviewRequest): string =>
  `version ${version} is for ${safeLine(to)} to review`;

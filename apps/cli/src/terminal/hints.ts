import type { Question } from '#contracts';
import { safeLine } from './text.js';

const quote = (word: string): string => (/^[\w./@:+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const AS_CALLED = process.env.npm_command === 'exec' ? ['npx', 'handbrain'] : ['handbrain'];

/** A command to copy, which reaches the same mesh as the one that printed it. */
export function commandLine(words: string[], data: string | undefined, program: string[] = AS_CALLED): string {
  return safeLine([...program, ...words, ...(data === undefined ? [] : ['--data', data])].map(quote).join(' '));
}

export function answerCommand({ question_id }: Question, data: string | undefined): string {
  return commandLine(['answer', question_id, 'ANSWER'], data);
}

/** The question, with what kind of answer it takes where its schema tells. */
export function questionText({ question, schema }: Question): string {
  const choices = schema?.type === 'boolean' ? ['yes', 'no'] : (schema?.enum ?? schema?.type ?? []);
  const words = [choices].flat().map((choice) => (typeof choice === 'string' ? choice : JSON.stringify(choice)));
  return safeLine(words.length > 0 ? `${question} (${words.join(' | ')})` : question);
}

import { isObject } from '#contracts/dto';
import type { Context } from '#sdk';
import { wholeHandoff } from './handoff.js';

export const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value ?? null));

const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);

export const isWords = (input: unknown): input is { text: string } =>
  isObject(input) && typeof input.text === 'string' && Object.keys(input).length === 1;

/** The input as words: a text as it is, also from `{ text }`, and anything else as JSON. */
export function wordsOf(input: unknown): string {
  if (input === undefined || input === null) return '';
  return asText(isWords(input) ? input.text : input);
}

export const reworkOf = ({ previous, feedback }: Context): Record<string, unknown> => ({
  'Your last result': previous?.result,
  'It was sent back, because': feedback,
});

/** All else that a task says, for an agent that reads only words. Empty if it says nothing else. */
export async function briefOf(ctx: Context): Promise<string> {
  const { goal, scope, known_facts, pending_items, references } = await wholeHandoff(ctx);
  const { constraints, language, deliverables, acceptance } = ctx.task;
  const sections = {
    Goal: goal,
    Scope: scope,
    Constraints: constraints,
    Language: language,
    Deliverables: deliverables,
    'Acceptance criteria': acceptance,
    'Known facts': known_facts,
    'Pending items': pending_items,
    References: references,
    ...reworkOf(ctx),
  };
  const written = (value: unknown): string =>
    Array.isArray(value) ? value.map((item) => `\n- ${asText(item)}`).join('') : ` ${asText(value)}`;
  return Object.entries(sections)
    .flatMap(([title, value]) => (isEmpty(value) ? [] : `${title}:${written(value)}`))
    .join('\n\n');
}

import { z } from 'zod';
import { readCsv } from './csv.js';

/** The narrowest first. */
export const type = z.enum(['boolean', 'integer', 'number', 'date', 'text']);
export type Type = z.infer<typeof type>;

export const column = z.object({ file: z.string(), index: z.int(), header: z.string() });
export type Column = z.infer<typeof column>;

const PATTERNS: Record<Type, RegExp> = {
  boolean: /^(true|false|yes|no)$/i,
  integer: /^[+-]?(0|[1-9]\d*)$/,
  number: /^[+-]?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i,
  date: /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([T ]\d\d:\d\d.*)?$/,
  text: /^/,
};

const HINTS: [Type, RegExp][] = [
  ['text', /\b(id|zip|code|phone|name)\b/],
  ['boolean', /^(is|has)\b/],
  ['date', /\b(date|day)\b|\bat$/],
  ['integer', /\b(count|quantity|year)\b/],
  ['number', /\b(price|amount|total|weight)\b/],
];

export function typeByName(header: string): Type | undefined {
  const words = header.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
  return HINTS.find(([, hint]) => hint.test(words))?.[0];
}

/** The types that fit a column's values, if that share of them may be stray. Empty cells fit any type. */
export async function typesByValues({ file, index }: Column, tolerance: number): Promise<Type[]> {
  const values = (await readCsv(file)).slice(1).flatMap((row) => row[index] || []);
  if (values.length === 0) return type.options.toReversed();
  const strays = (one: Type): number => values.filter((value) => !PATTERNS[one].test(value)).length;
  const fitting = type.options.filter((one) => strays(one) <= values.length * tolerance);
  // A few fractions are no strays among integers.
  return fitting.filter((one) => one !== 'integer' || strays('integer') === strays('number'));
}

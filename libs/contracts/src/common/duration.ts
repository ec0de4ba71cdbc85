import ms, { type StringValue } from 'ms';
import { quoted } from './faults.js';
import { Refusal } from './refusal.js';

const LONGEST = ms('100y');
const WHOLE = /^\d+(\.\d+)? *[a-z]+( *\d+(\.\d+)? *[a-z]+){0,6}$/i;
const PART = /([\d.]+) *([a-z]+)/gi;
const SHORT_UNITS = new Map(['y', 'w', 'd', 'h', 'm', 's', 'ms'].map((unit) => [sizeOf(unit), unit]));

function sizeOf(unit: string): number {
  // `ms` gives undefined for a unit that it does not know.
  return ms(`1${unit}` as StringValue) || NaN;
}

function partsOf(text: string): { count: number; size: number }[] {
  if (typeof text !== 'string' || !WHOLE.test(text)) return [];
  return [...text.matchAll(PART)].map(([, count, unit = '']) => ({ count: Number(count), size: sizeOf(unit) }));
}

/** Milliseconds in `500ms`, `2h`, `3 days` or `1h 30m`. A bare number is refused, as its unit would be a guess. */
export function parseDuration(text: string): number {
  const parts = partsOf(text);
  const millis = parts.reduce((sum, { count, size }) => sum + count * size, 0);
  const descends = parts.every(({ size }, nth) => size < (parts[nth - 1]?.size ?? Infinity));
  if (parts.length > 0 && descends && millis <= LONGEST) return Math.round(millis);
  const written = quoted(text);
  const why = /^"?[\d.]+"?$/.test(written) ? ', as it has no unit' : '';
  throw new Refusal('invalid_request', `${written} is not a duration such as 500ms, 30s, 2h or 3d${why}`);
}

/** The same amounts of the same units, in their short spelling: `1h30m` for `1 Hour 30 mins`. */
export function shortDuration(text: string): string {
  parseDuration(text);
  return partsOf(text)
    .map(({ count, size }) => `${count}${SHORT_UNITS.get(size) ?? ''}`)
    .join('');
}

import { inspect } from 'node:util';
import { ChannelError } from './error.js';

const UNITS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** A time that never comes. Unlike Infinity, it survives JSON. */
export const NEVER = Number.MAX_SAFE_INTEGER;

export function refuse(name: string, must: string, value: unknown): never {
  const shown = inspect(value, { maxStringLength: 80, depth: 0 });
  throw new ChannelError('invalid_option', `${name} must be ${must}, not ${shown}`);
}

/** Refuses a misspelt option, which would otherwise do nothing. */
export function checkOptions(call: string, options: unknown, known: string[]): void {
  if (typeof options !== 'object' || options === null) refuse(`The options of ${call}`, 'an object', options);
  for (const name in options) {
    if (known.includes(name)) continue;
    throw new ChannelError('invalid_option', `${call} has no option "${name}". It has ${known.join(', ')}.`);
  }
}

export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') refuse(name, 'a function', value);
}

/** It becomes part of subjects and of file names. */
export function nameIn(name: string, value: unknown): string {
  if (typeof value === 'string' && /^[\w-]{1,64}$/.test(value)) return value;
  return refuse(name, '1 to 64 letters, digits, _ and -', value);
}

export function countIn(name: string, value: unknown, most: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= 1 && value <= most) return value;
  return refuse(name, `a whole number from 1 to ${most}`, value);
}

export function millisIn(name: string, value: unknown, least = 0, most = 36_500 * 86_400_000): number {
  const [, number, unit = ''] = (typeof value === 'string' && /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(value)) || [];
  const millis = Math.round(Number(number) * (UNITS[unit] ?? NaN));
  if (Number.isNaN(millis)) refuse(name, 'a duration such as 500ms, 30s, 2h or 3d', value);
  if (millis < least) refuse(name, `at least ${durationOf(least)}`, value);
  if (millis > most) refuse(name, `at most ${durationOf(most)}`, value);
  return millis;
}

export function durationOf(millis: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => millis % size === 0) ?? ['ms', 1];
  return `${millis / size}${unit}`;
}

/** When a suspension that starts now ends. */
export function endOf(duration: unknown): number {
  return duration === undefined ? NEVER : Date.now() + millisIn('A suspension', duration);
}

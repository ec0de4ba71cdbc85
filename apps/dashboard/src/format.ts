import ms, { type StringValue } from 'ms';

const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 });

/** `420ms`, `3.2s`, `5m 10s`, `2d 4h`. */
export function formatDuration(millis: number): string {
  if (millis < 1000) return `${Math.max(0, Math.floor(millis))}ms`;
  if (millis < 10_000) return `${Math.floor(millis / 100) / 10}s`;
  const first = UNITS.findIndex(([, size]) => millis >= size);
  return UNITS.slice(first, first + 2)
    .map(([unit, size], nth) => ({
      unit,
      count: Math.floor((millis % (UNITS[first + nth - 1]?.[1] ?? Infinity)) / size),
    }))
    .filter(({ count }) => count > 0)
    .map(({ count, unit }) => `${count}${unit}`)
    .join(' ');
}

/** The largest unit alone: `5m`. */
export function formatAge(millis: number): string {
  const [unit, size] = UNITS.find(([, size]) => millis >= size) ?? ['s', 1000];
  return `${Math.max(0, Math.floor(millis / size))}${unit}`;
}

const large = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const small = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export const formatNumber = (value: number): string => (Math.abs(value) < 1 ? small : large).format(value);

export function formatBytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  return `${formatNumber(Math.round((10 * size) / 1024 ** power) / 10)} ${['B', 'KiB', 'MiB', 'GiB'][power] ?? ''}`;
}

export const plural = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

/** `input_required` as `Input required`. */
export const inWords = (code: string): string => code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');

/** The milliseconds in a duration that the mesh has taken, such as `1h 30m`. */
export const millisIn = (duration: string): number =>
  (duration.match(/[\d.]+ *[a-z]+/gi) ?? []).reduce((sum, part) => sum + ms(part as StringValue), 0);

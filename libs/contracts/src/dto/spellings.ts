import { shortDuration } from '../common/duration.js';
import { quoted } from '../common/faults.js';

// How people type values. Each function leaves what it cannot read to the check of its kind.

type Respell = (value: unknown) => unknown;

const ofText =
  (respell: (text: string) => unknown): Respell =>
  (value) =>
    typeof value === 'string' ? (respell(value.trim().replace(/\s/g, ' ')) ?? value) : value;

/** By now `007` has become 7, so it cannot be turned back. */
export const asText: Respell = (value) => {
  if (typeof value !== 'number' && typeof value !== 'boolean') return value;
  throw new Error(`it must be text, and reads as ${String(value)}: put it in quotes`);
};

export const asWord = (words: readonly string[]): Respell =>
  ofText((text) => words.find((word) => word.toLowerCase() === text.toLowerCase()));

export const asFlag = ofText((text) =>
  /^(true|yes|on)$/i.test(text) ? true : /^(false|no|off)$/i.test(text) ? false : undefined,
);

export const asInteger = ofText((text) => {
  if (/^[+-]?[1-9]\d{0,2}\.\d{3}$/.test(text)) throw twoReadings(text);
  return readNumber(text);
});

/** Where fractions are allowed, a lone comma may be a decimal one. */
export const asNumber = ofText((text) => {
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) throw twoReadings(text);
  return readNumber(text);
});

function twoReadings(text: string): Error {
  const [fraction, whole] = ['.', ''].map((mark) => Number(text.replace(/[.,]/, mark)));
  return new Error(`${text} may mean ${fraction ?? ''} or ${whole ?? ''}: write one of those`);
}

function readNumber(text: string): number {
  if (/^[+-]?(\d+|[1-9]\d{0,2}([,_ ]\d{3})+)(\.\d+)?$/.test(text)) return Number(text.replace(/[,_ ]/g, ''));
  throw new Error(`${quoted(text)} is not a number such as 10000 or 0.5`);
}

export const asDuration = ofText((text) => {
  if (/^[\d.]+ ?M$/.test(text) || /^[\d.]+ ?y[a-z]* ?[\d.]+ ?m$/i.test(text))
    throw new Error(`${quoted(text)} may mean minutes or months: write "min", or count in days`);
  try {
    return shortDuration(text);
  } catch {
    return undefined;
  }
});

/** One item needs no brackets. */
export const asListOf =
  (respell: Respell): Respell =>
  (value) => {
    if (Array.isArray(value)) return value.map(respell);
    if (typeof value !== 'string') return value;
    if (value.includes(',')) throw new Error(`${quoted(value)} is one text: for a list, put [ and ] around it`);
    return [respell(value)];
  };

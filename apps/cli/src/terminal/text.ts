import { stripVTControlCharacters } from 'node:util';

// Text from agents and users passes through here on its way out, so that it cannot drive the terminal.

/** Control characters but tab and line feed, Unicode's own line breaks, and the marks that reorder text. */
const UNSAFE = /(?![\t\n])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Keeps lines and tabs. */
export function safeText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(UNSAFE, '');
}

export function safeLine(text: string): string {
  return safeText(text)
    .replace(/[\t\n]+/g, ' ')
    .trim();
}

/** Loses nothing: what is unsafe is escaped. */
export function safeJson(value: unknown, indent?: number): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(UNSAFE, escape);
}

/** Text as it is, and anything else as JSON. */
export function safeValue(value: unknown): string {
  return typeof value === 'string' ? safeText(value).replace(/\n$/, '') : safeJson(value, 2);
}

import type { Summary } from '../shapes.js';

/** The first line of every digest. A file without it is never replaced, and one with it is never summarized. */
export const MARKER = '<!-- A Handbrain digest. The next one written here replaces it. -->';

export function renderHeader(folder: string): string {
  return `${MARKER}\n\n# Digest of ${escape(folder)}\n\nEach quote was checked against its source.\n`;
}

export function renderEntry(summary: Summary, withheld: boolean): string {
  return `\n## ${escape(summary.path)}\n\n${body(summary, withheld)}\n`;
}

function body({ quotes, problem }: Summary, withheld: boolean): string {
  if (problem) return `_Not read: ${escape(problem)}._`;
  if (withheld) return '_Left out: it kept changing while its quotes were checked._';
  if (quotes.length === 0) return '_No prose to quote._';
  return quotes.map((quote) => `> ${escape(quote)}`).join('\n\n');
}

/** Keeps a user's text from becoming markup, or a second line. */
function escape(text: string): string {
  return text
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(/[\\`*[\]<>&#|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+=]|(?<=^\d+)[.)](?= |$)/gu, '\\$&');
}

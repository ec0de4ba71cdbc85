import type { Finding } from '../shapes.js';

/** The first line of every digest. A file without it is never replaced, and one with it is never summarized. */
export const MARKER = '<!-- A Handbrain digest. The next one written here replaces it. -->';

export function renderHeader(folder: string): string {
  return `${MARKER}\n\n# Digest of ${escape(folder)}\n\nEach quote was checked against its source.\n`;
}

export function renderSummary(path: string, { result, confidence, key_reasoning, open_questions }: Finding): string {
  const body = result.quotes.map((quote) => `> ${escape(quote)}`);
  if (body.length === 0) body.push('_No prose to quote._');
  if (open_questions.length > 0) {
    const doubt = confidence === null ? 'Doubtful' : `Doubtful, with a confidence of ${confidence.toFixed(2)}`;
    body.push(`**${doubt}.** ${escape([...key_reasoning, ...open_questions].join(' '))}`);
  }
  return renderEntry(path, body);
}

export function renderOmission(path: string, omission: string): string {
  return renderEntry(path, [`_${escape(omission.charAt(0).toUpperCase() + omission.slice(1))}._`]);
}

function renderEntry(path: string, paragraphs: string[]): string {
  return `\n## ${escape(path)}\n\n${paragraphs.join('\n\n')}\n`;
}

/** Keeps a user's text from becoming markup, or a second line. */
function escape(text: string): string {
  return text
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(/[\\`*[\]<>&#|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+=]|(?<=^\d+)[.)](?= |$)/gu, '\\$&');
}

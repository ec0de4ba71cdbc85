import { RE2JS } from 're2js';

/** What `\s` and `.` mean in JavaScript. RE2's own know fewer characters. */
const SPACES = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NON_SPACES = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const DOT = String.raw`[^\n\r\x{2028}\x{2029}]`;

const PART = /\\u\{\w+\}|\\u\w{4}|\\[pP]\{\w+\}|\\.|\[(?:\\.|[^\\\]])*\]|\(\?<?.|\./gsu;
const PART_OF_CLASS = /\\u\{\w+\}|\\u\w{4}|\\[pP]\{\w+\}|\\.|\[/gsu;
/** The escapes that mean the same in both. */
const SHARED = /^\\([dDwWbBfnrtvx\W]|[pP]\{[LMNPSZ][a-z]?\})$/;

function escapeFor(part: string, inClass: boolean): string {
  const members = part === '\\s' ? SPACES : part === '\\S' ? NON_SPACES : undefined;
  if (members) return inClass ? members : `[${members}]`;
  if (part === '[') return '\\[';
  if (SHARED.test(part)) return part;
  // Half of a surrogate pair is no character to RE2.
  if (/^\\u(?!\{?0*d[89a-f]\w\w\}?$)/i.test(part)) return `\\x{${part.replace(/[\\u{}]/g, '')}}`;
  throw new Error(`RE2 has no ${part}`);
}

/** Throws unless RE2 would match exactly what JavaScript does. */
function translate(source: string): string {
  return source.replace(PART, (part) => {
    if (part === '.') return DOT;
    if (part === '(?:' || /^\(\?<\w$/.test(part)) return part;
    if (part.startsWith('(') || part === '[]' || part === '[^]') throw new Error(`RE2 has no ${part}`);
    if (part.startsWith('\\')) return escapeFor(part, false);
    return `[${part.slice(1).replace(PART_OF_CLASS, (inner) => escapeFor(inner, true))}`;
  });
}

function linearEngine(source: string): RE2JS | undefined {
  try {
    return RE2JS.compile(translate(source));
  } catch {
    return undefined;
  }
}

/** A JavaScript pattern. It is matched in linear time unless it needs what RE2 lacks, such as a lookahead. */
export class Pattern {
  /** The most work for each character. */
  readonly weight: number;
  private readonly native: RegExp;
  private linear?: RE2JS;

  constructor(private readonly source: string) {
    this.native = new RegExp(source, 'u');
    this.linear = linearEngine(source);
    this.weight = this.linear?.programSize() ?? Infinity;
  }

  test(text: string): boolean {
    if (this.weight < Infinity) this.linear ??= linearEngine(this.source);
    return (this.linear ?? this.native).test(text);
  }

  /** A match that was cut off may have left the engine's tables half made. */
  reset(): void {
    this.linear = undefined;
  }

  /** Ajv tells patterns apart by this. */
  toString(): string {
    return this.source;
  }
}

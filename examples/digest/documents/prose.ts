import markdownIt, { type Token } from 'markdown-it';

const markdown = markdownIt({ html: true });

const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\n(?!\n)[^]*?^(?:\1|\.\.\.)[ \t]*$/my;
const PARAGRAPH_BREAK = /\n[^\S\n]*\n|^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+|^[-=]{3,}$/m;
const CHINESE = String.raw`[\p{Script=Han}\u3001-\u303f\uff01-\uff65“”]`;
const BREAK_IN_CHINESE = new RegExp(String.raw`(?<=${CHINESE})[ \t]*\n[ \t]*(?=${CHINESE})`, 'gu');

/** Paragraphs, list items and block quotes. Headings, code, tables, HTML blocks and front matter are not prose. */
export function markdownProse(source: string): string[] {
  const tokens = markdown.parse(source.slice(source.match(FRONT_MATTER)?.[0].length), {});
  const paragraphs = tokens.filter((_, i) => tokens[i - 1]?.type === 'paragraph_open');
  return paragraphs.map(({ children }) => unwrap((children ?? []).map(textOf).join(''))).filter(Boolean);
}

export function plainProse(source: string): string[] {
  return source.split(PARAGRAPH_BREAK).map(unwrap).filter(Boolean);
}

function textOf({ type, content }: Token): string {
  if (type === 'softbreak' || type === 'hardbreak') return '\n';
  return type === 'image' || (type === 'html_inline' && content.startsWith('<!--')) ? '' : content;
}

/** Joins hard-wrapped lines. Chinese has no spaces between words, so there a line break stands for nothing. */
function unwrap(paragraph: string): string {
  return paragraph
    .replace(BREAK_IN_CHINESE, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}

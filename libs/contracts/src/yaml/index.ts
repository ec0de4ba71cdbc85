import { isAlias, isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import type { Document, Pair, YAMLError } from 'yaml';
import { quoted, type Path } from '../common/faults.js';

/** One document of a YAML or JSON file. */
export interface Source {
  file: string;
  content: unknown;
  /** The line of a key or an item or, if it is missing, of the nearest above it. */
  lineOf: (path: Path) => number;
  /** What YAML reads without complaint, but perhaps not as it was meant. */
  doubts: { line: number; message: string }[];
}

/**
 * The documents that are not empty. It stops at the first fault of syntax, as those after it mostly follow from it.
 * A value that `isText` stays as it is written: `1.10` is not `1.1`.
 */
export function parseDocuments(written: string, file = '', isText?: (keys: string[]) => boolean): Source[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  // YAML takes a lone CR for the end of a line too, but the parser does not.
  const text = written.replace(/\r\n?/g, '\n');
  const options = { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' } as const;

  return parseAllDocuments(text, options).flatMap((document) => {
    const refuse = (offset: number | undefined, message: string): never => {
      throw new Error(`${file && `${file}, `}line ${lineAt(offset)}: ${message}`);
    };
    const [error] = document.errors;
    if (error) refuse(error.pos[0], explain(error, document, text.split('\n')[lineAt(error.pos[0]) - 1]));
    visit(document, {
      Scalar(place, scalar, above) {
        const keys = above.filter(isPair).map(({ key }) => String(key));
        const isValue = typeof place === 'number' || (place !== 'key' && scalar.value !== null);
        if (isValue && isText?.(keys)) scalar.value = scalar.source;
      },
      Alias(_, alias) {
        if (!alias.resolve(document))
          refuse(alias.range?.[0], `*${alias.source} needs the anchor &${alias.source} above it, in the same document`);
      },
    });
    let content: unknown;
    try {
      content = document.toJS();
    } catch (cause) {
      refuse(document.contents?.range[0], (cause as Error).message);
    }
    if (content === null) return [];
    const doubts = doubtsIn(document).map(({ offset, message }) => ({ line: lineAt(offset), message }));
    return { file, content, doubts, lineOf: (path) => lineAt(offsetOf(document, path)) };
  });
}

/** For the commonest faults, which the parser tells in the terms of YAML's grammar. */
const PLAIN_WORDS: Partial<Record<YAMLError['code'], string>> = {
  BAD_ALIAS: 'a * at the start of a value needs quotes around that value',
  TAB_AS_INDENT: 'YAML is indented with spaces, and this line has a tab',
  MULTILINE_IMPLICIT_KEY: 'a key, a colon and a space are expected',
  BLOCK_AS_IMPLICIT_KEY: 'the next line is indented too far, or text with ": " in it needs quotes',
};

function explain({ code, message, pos: [offset] }: YAMLError, document: Document, line = ''): string {
  let cause = `${PLAIN_WORDS[code] ?? message}: ${quoted(line)}`;
  if (/^\s*```/.test(line)) cause = 'a Markdown fence is no part of YAML or JSON: remove it';
  else if (/[[{][^"']*\$\{/.test(line)) cause = `between brackets, a value with \${NAME} needs quotes: ${quoted(line)}`;
  if (code === 'DUPLICATE_KEY') {
    visit(document, {
      Scalar(_, { range, source }) {
        if (range?.[0] === offset) cause = `${quoted(source)} is given twice`;
      },
    });
  }
  return cause;
}

function doubtsIn(document: Document): { offset?: number; message: string }[] {
  const doubts: ReturnType<typeof doubtsIn> = document.warnings.map(({ pos, message }) => ({
    offset: pos[0],
    message,
  }));
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key)) return;
      const doubt = (message: string): unknown => doubts.push({ offset: key.range?.[0], message });
      if (value === null && /^\d{3}$/.test(key.source ?? ''))
        doubt('a comma ends a value between { and }: write the number without one');
      if (isScalar(value) && typeof value.value === 'number' && /^[1-9]\d{0,2}\.000$/.test(value.source ?? ''))
        doubt(`${value.source ?? ''} may mean ${value.value} or ${value.value * 1000}: write one of those`);
    },
  });
  return doubts;
}

function offsetOf(document: Document, path: Path): number | undefined {
  const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  /** A mapping's own pairs, and then those that `<<` merges into it. */
  const pairsOf = (node: unknown): Pair[] => {
    if (isSeq(node)) return node.items.map(resolved).flatMap(pairsOf);
    if (!isMap(node)) return [];
    const merges = node.items.filter(({ key }) => isScalar(key) && key.source === '<<');
    return [...node.items, ...merges.flatMap(({ value }) => pairsOf(resolved(value)))];
  };

  let node: unknown = document.contents;
  let place = node;
  for (const step of path) {
    const holder = resolved(node);
    const pair = pairsOf(holder).find(({ key }) => isScalar(key) && String(key.value) === step);
    const item = isSeq(holder) && typeof step === 'number' ? holder.items[step] : undefined;
    if (!pair && !item) break;
    [place, node] = pair ? [pair.key, pair.value] : [item, item];
  }
  return isNode(place) ? place.range?.[0] : undefined;
}

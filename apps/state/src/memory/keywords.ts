// Text is matched by substring, which needs no dictionary for the scripts that have no spaces.

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{Extended_Pictographic}`;
const WORD = new RegExp(String.raw`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
/** Accents, and the selectors that choose a character's shape. */
const MARKS = /[\u0300-\u036f]|[\ufe00-\ufe0f]/g;
/** Letters whose accent Unicode does not take apart, and the sigma that depends on its place. */
const PLAIN: Record<string, string> = { ø: 'o', ł: 'l', đ: 'd', ς: 'σ' };
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join('')}]`, 'g');

/** They bound the cost of a search. What a query has beyond them is ignored. */
const MAX_QUERY_LENGTH = 8000;
const MAX_TERMS = 64;
const SHORTEST_PREFIX = 3;

function wordsOf(text: string): string[] {
  // The way through upper case makes `ss` of `ß`.
  const lower = text.normalize('NFKD').replace(MARKS, '').normalize('NFC').toUpperCase().toLowerCase();
  return lower.replace(UNPLAIN, (letter) => PLAIN[letter] ?? letter).match(WORD) ?? [];
}

/** A text as it is searched: its words without case or accents, each between spaces. */
export function fold(text: string): string {
  return ` ${wordsOf(text).join(' ')} `;
}

/** How well a folded text matches one part of a query, from 0 to 1. */
type Term = (folded: string) => number;

function termOf(word: string): Term {
  if (STARTS_UNSPACED.test(word)) return (folded) => Number(folded.includes(word));
  const [start, whole] = [` ${word}`, ` ${word} `];
  if (word.length < SHORTEST_PREFIX) return (folded) => Number(folded.includes(whole));
  return (folded) => {
    const at = folded.indexOf(start);
    return at < 0 ? 0 : folded.includes(whole, at) ? 1 : 0.5;
  };
}

/** Where nothing says where a word ends, each pair of neighbouring characters counts as one. */
function split(word: string): string[] {
  const characters = STARTS_UNSPACED.test(word) ? Array.from(word) : [];
  return characters.length > 2 ? characters.slice(1).map((second, i) => `${characters[i] ?? ''}${second}`) : [word];
}

/** A score for each folded text, which is 0 if it has no word of the query. A rare word counts for more. */
export function scores(query: string, texts: string[]): number[] {
  const words = wordsOf(query.slice(0, MAX_QUERY_LENGTH));
  const parts = [...new Set(words.flatMap(split))].slice(0, MAX_TERMS);
  const terms = parts.map(termOf);
  const phrase = words.join(' ');
  if (parts.length > 1) terms.push(termOf(phrase));
  return terms.reduce(
    (totals, term) => {
      const matches = texts.map(term);
      const rarity = Math.log(1 + texts.length / (matches.filter(Boolean).length || 1));
      return totals.map((total, i) => total + rarity * (matches[i] ?? 0));
    },
    texts.map(() => 0),
  );
}

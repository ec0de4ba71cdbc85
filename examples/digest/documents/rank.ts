import { sentencesOf, wordsOf } from './segment.js';

const MAX_QUOTES = 3;
const MAX_QUOTE_LENGTH = 400;
const MIN_WORDS = 4;
const MAX_OVERLAP = 0.7;
const WHOLE_SENTENCE = /[.!?。！？]["'”’」]*$/;
const STOP_WORDS = new Set(
  `a about after all also an and any are as at be been before but by can could do does each for from had has have he her
  his how i if in into is it its may more no not of on one only or our she so than that the their them then there these
  they this those to was we were what when where which while who will with would you your
  的 了 和 是 在 与 及 或 也 都 而 就 把 被 对 从 为 有 这 那 我 你 他 她 它 我们 他们 一个 这个 可以 中 上 不 会 并 等`.split(
    /\s+/,
  ),
);

type Vector = Map<string, number>;

interface Sentence {
  text: string;
  words: string[];
}

/**
 * Centroid summarization: each sentence is a TF-IDF vector, and their sum stands for the document.
 * The sentences closest to it win, unless they repeat a winner. They are returned in the document's order,
 * with the share of the text's passages that are whole sentences.
 */
export function keySentences(text: string): { quotes: string[]; whole: number } {
  const sentences = sentencesIn(text);
  const vectors = tfIdf(sentences);
  const centroid = normalize(sum(vectors.flatMap((vector) => [...vector])));
  const scored = sentences.map((sentence, position) => {
    const vector = vectors[position] ?? new Map<string, number>();
    return { ...sentence, position, vector, score: dot(vector, centroid) };
  });

  // A list of fragments is still summarized, but only where there is no whole sentence to quote.
  const quotable = scored.filter((sentence) => isWhole(sentence) && sentence.text.length <= MAX_QUOTE_LENGTH);
  const candidates = (quotable.length > 0 ? quotable : scored).sort((a, b) => b.score - a.score);
  const wanted = Math.min(MAX_QUOTES, Math.ceil(Math.sqrt(candidates.length)));
  const chosen: typeof candidates = [];
  for (const candidate of candidates) {
    if (chosen.length === wanted) break;
    const repeats = chosen.some(
      ({ text, vector }) => text === candidate.text || dot(vector, candidate.vector) > MAX_OVERLAP,
    );
    if (!repeats) chosen.push(candidate);
  }
  const quotes = chosen
    .sort((a, b) => a.position - b.position)
    .map(({ text }) => Array.from(text).slice(0, MAX_QUOTE_LENGTH).join('').trim());
  return { quotes, whole: scored.length > 0 ? scored.filter(isWhole).length / scored.length : 1 };
}

function sentencesIn(text: string): Sentence[] {
  const passages = text.split('\n').flatMap((paragraph) => [...sentencesOf(paragraph)]);
  return passages
    .map((passage) => ({ text: passage, words: wordsOf(passage) }))
    .filter(({ words }) => words.length > 0);
}

function isWhole({ text, words }: Sentence): boolean {
  return words.length >= MIN_WORDS && WHOLE_SENTENCE.test(text);
}

function tfIdf(sentences: Sentence[]): Vector[] {
  const counts = sentences.map(({ words }) => count(words.filter((word) => !STOP_WORDS.has(word))));
  const sentencesWith = count(counts.flatMap((terms) => [...terms.keys()]));
  const idf = (term: string): number => 1 + Math.log(sentences.length / (sentencesWith.get(term) ?? 1));
  return counts.map((terms) => normalize(new Map([...terms].map(([term, tf]) => [term, tf * idf(term)]))));
}

function count(terms: string[]): Vector {
  return sum(terms.map((term) => [term, 1]));
}

function sum(weights: [string, number][]): Vector {
  const total: Vector = new Map();
  for (const [term, weight] of weights) total.set(term, (total.get(term) ?? 0) + weight);
  return total;
}

function normalize(vector: Vector): Vector {
  const length = Math.sqrt(dot(vector, vector));
  return new Map([...vector].map(([term, weight]) => [term, weight / length]));
}

function dot(a: Vector, b: Vector): number {
  let total = 0;
  for (const [term, weight] of a) total += weight * (b.get(term) ?? 0);
  return total;
}

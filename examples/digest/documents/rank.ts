import { setImmediate } from 'node:timers/promises';
import { sentencesOf, wordsOf } from './segment.js';

/** About a short book. What follows is not ranked. */
const MAX_SENTENCES = 10_000;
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
 * The sentences closest to it win, unless they repeat a winner. They are returned in the document's order.
 */
export async function keySentences(paragraphs: string[]): Promise<string[]> {
  const sentences = await split(paragraphs);
  const vectors = tfIdf(sentences);
  const centroid = normalize(sum(vectors.flatMap((vector) => [...vector])));
  const scored = sentences.map((sentence, position) => {
    const vector = vectors[position] ?? new Map<string, number>();
    return { ...sentence, position, vector, score: dot(vector, centroid) };
  });

  // A list of fragments is still summarized, but only where there is no whole sentence to quote.
  const whole = scored.filter(isQuotable);
  const candidates = (whole.length > 0 ? whole : scored).sort((a, b) => b.score - a.score);
  const wanted = Math.min(MAX_QUOTES, Math.ceil(Math.sqrt(candidates.length)));
  const chosen: typeof candidates = [];
  for (const candidate of candidates) {
    if (chosen.length === wanted) break;
    const repeats = chosen.some(
      ({ text, vector }) => text === candidate.text || dot(vector, candidate.vector) > MAX_OVERLAP,
    );
    if (!repeats) chosen.push(candidate);
  }
  return chosen
    .sort((a, b) => a.position - b.position)
    .map(({ text }) => Array.from(text).slice(0, MAX_QUOTE_LENGTH).join('').trim());
}

async function split(paragraphs: string[]): Promise<Sentence[]> {
  const sentences: Sentence[] = [];
  let seen = 0;
  for (const paragraph of paragraphs) {
    for (const text of sentencesOf(paragraph)) {
      const words = wordsOf(text);
      if (words.length > 0) sentences.push({ text, words });
      // The worker's heartbeat shares this thread, so a long document must not hold it.
      if (++seen % 100 === 0) await setImmediate();
      if (seen === MAX_SENTENCES) return sentences;
    }
  }
  return sentences;
}

function isQuotable({ text, words }: Sentence): boolean {
  return words.length >= MIN_WORDS && text.length <= MAX_QUOTE_LENGTH && WHOLE_SENTENCE.test(text);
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

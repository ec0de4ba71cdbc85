const SAMPLE_LENGTH = 10_000;

/** About one match for each word. A script stands for its most common language, so French counts as English. */
const WORDS = {
  en: /\p{Script=Latin}+/gu,
  zh: /\p{Script=Han}{1,2}/gu,
  ja: /[\p{Script=Hiragana}\p{Script=Katakana}]/gu,
  ko: /\p{Script=Hangul}+/gu,
  ru: /\p{Script=Cyrillic}+/gu,
};

/** The language that most of a text's first words are in, if it is any of these. */
export function languageOf(text: string): string | undefined {
  const sample = text.slice(0, SAMPLE_LENGTH);
  const counts = Object.entries(WORDS).map(([language, word]) => ({
    language,
    words: sample.match(word)?.length ?? 0,
  }));
  return counts.sort((a, b) => b.words - a.words).find(({ words }) => words > 0)?.language;
}

// The segmenter goes by script, so one locale serves English and Chinese, even in the same paragraph.
const sentenceSegmenter = new Intl.Segmenter('en', { granularity: 'sentence' });
const wordSegmenter = new Intl.Segmenter('en', { granularity: 'word' });

// The segmenter's time grows with the square of its input, so a long paragraph is fed to it in windows.
const WINDOW = 2000;
const ABBREVIATION = /\b(?:Mrs?|Ms|Dr|Prof|St|Fig|vs|cf|e\.g|i\.e)\. $/;

export function* sentencesOf(paragraph: string): Generator<string> {
  for (let start = 0; start < paragraph.length;) {
    let sentence = '';
    for (const { segment } of sentenceSegmenter.segment(paragraph.slice(start, start + WINDOW))) {
      sentence += segment;
      if (!ABBREVIATION.test(sentence)) break;
    }
    start += sentence.length;
    yield sentence.trim();
  }
}

export function wordsOf(sentence: string): string[] {
  const words: string[] = [];
  for (const { segment, isWordLike } of wordSegmenter.segment(sentence)) {
    if (isWordLike) words.push(segment.toLowerCase());
  }
  return words;
}

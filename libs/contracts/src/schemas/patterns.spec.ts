import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Pattern } from './patterns.js';

const ATOMS =
  String.raw`a b é 😀 - . \. \/ \\ \s \S \d \W \n \v \x41 \u00a0 \u{1F600} \ud83d\ude00 \p{L} \P{Lu} \p{Script=Greek} \cJ \0
  [a-c] [^a] [\s\S] [^\S\n] [\s-] [[:alpha:] [\]] [\b] [] [^] [.] [a\-z] [\u2028-\u2029] [^\p{L}\d] [^\W]`.split(/\s+/);
const LETTERS = Array.from('abcAΩé😀-./\\[]:7_ \n\r\v\b\0\u0085\u00a0\u2028\u3000\ufeff').concat('\ud83d');

const { whole } = fc.letrec<{ whole: string; part: string }>((tie) => ({
  whole: fc.array(tie('part'), { maxLength: 3 }).map((parts) => parts.join('')),
  part: fc.oneof(
    { maxDepth: 2 },
    fc
      .tuple(fc.constantFrom(...ATOMS), fc.constantFrom('', '', '*', '+?', '?', '{2}', '{0,2}'))
      .map((both) => both.join('')),
    fc.constantFrom('^', '$', '\\b', '|'),
    fc.tuple(fc.constantFrom('(', '(?:', '(?=', '(?<!'), tie('whole')).map(([open, inner]) => `${open}${inner})`),
  ),
}));

test('a pattern matches what JavaScript would', () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom(...LETTERS), maxLength: 3 }), {
    minLength: 20,
    maxLength: 20,
  });
  const agrees = fc.property(whole, texts, (inner, samples) => {
    const source = `^(?:${inner})$`;
    const [pattern, native] = [new Pattern(source), new RegExp(source, 'u')];
    expect(samples.filter((text) => pattern.test(text) !== native.test(text))).toEqual([]);
  });
  fc.assert(agrees, { numRuns: 500 });
});

test.each(['\\s', '\\S', '[^\\S]', '.'])('%s has the characters that it has in JavaScript', (source) => {
  const [pattern, native] = [new Pattern(source), new RegExp(source, 'u')];
  const characters = Array.from({ length: 0x3100 }, (_, code) => String.fromCharCode(code)).concat('\ufeff', '😀');
  expect([pattern.weight < Infinity, characters.filter((one) => pattern.test(one) !== native.test(one))]).toEqual([
    true,
    [],
  ]);
});

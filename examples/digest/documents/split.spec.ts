import { expect, test } from '@jest/globals';
import { estimateTokens } from 'handbrain';
import { split } from './split.js';

test('a text is cut after a paragraph where that is enough, and else after a sentence', () => {
  expect(split('One. Two.\nThree. Four.', 4)).toEqual(['One. Two.\n', 'Three. Four.']);
  expect(split('Bees hum. Tides turn twice.', 5)).toEqual(['Bees hum. ', 'Tides turn twice.']);
  expect(split('蜜蜂飞。潮水涨。', 6)).toEqual(['蜜蜂飞。', '潮水涨。']);
});

test.each(['word ', 'x', '蜂', '🐝', 'A whole sentence.\n'])('parts of many a %j fit, and lose nothing', (unit) => {
  const text = `a${unit.repeat(1000)}`;
  const parts = split(text, 50);
  expect(parts.join('')).toBe(text);
  expect(parts.filter((part) => estimateTokens(part) > 50 || /\p{Surrogate}/u.test(part))).toEqual([]);
});

import { expect, test } from '@jest/globals';
import { keySentences } from './rank.js';

test('the sentences about the main subject win, wherever they stand', () => {
  const central = ['Bees carry pollen between the orchard trees.', 'Without bees the orchard trees bear little fruit.'];
  const paragraphs = ['My train left late on Tuesday.', ...central, 'Someone had painted the station blue.'];
  expect(keySentences(paragraphs.join(' ')).quotes).toEqual(central);
});

test('Chinese is split into sentences and words', () => {
  const central = ['蜜蜂在果园里传播花粉。', '没有蜜蜂，果园的产量就会下降。'];
  expect(keySentences(['昨天的火车晚点了。', ...central, '车站被刷成了蓝色。'].join('')).quotes).toEqual(central);
});

test('a repeated sentence is quoted once, and an abbreviation does not end one', () => {
  expect(keySentences('Dr. Smith keeps bees, e.g. Carniolans. '.repeat(500)).quotes).toEqual([
    'Dr. Smith keeps bees, e.g. Carniolans.',
  ]);
});

test('text with no whole sentence gives a bounded fragment, and no text gives nothing', () => {
  expect(keySentences('milk and eggs').quotes).toEqual(['milk and eggs']);
  expect(keySentences('word '.repeat(300)).quotes).toEqual(['word '.repeat(80).trim()]);
  expect(keySentences('').quotes).toEqual([]);
});

test('the share of whole sentences is told', () => {
  expect(keySentences('milk\neggs\nThe shop closes at six. Or so').whole).toBe(0.25);
});

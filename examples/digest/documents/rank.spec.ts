import { expect, test } from '@jest/globals';
import { keySentences } from './rank.js';

test('the sentences about the main subject win, wherever they stand', async () => {
  const central = ['Bees carry pollen between the orchard trees.', 'Without bees the orchard trees bear little fruit.'];
  const paragraphs = ['My train left late on Tuesday.', ...central, 'Someone had painted the station blue.'];
  expect(await keySentences([paragraphs.join(' ')])).toEqual(central);
});

test('Chinese is split into sentences and words', async () => {
  const central = ['蜜蜂在果园里传播花粉。', '没有蜜蜂，果园的产量就会下降。'];
  expect(await keySentences([['昨天的火车晚点了。', ...central, '车站被刷成了蓝色。'].join('')])).toEqual(central);
});

test('a repeated sentence is quoted once, and an abbreviation does not end one', async () => {
  expect(await keySentences(['Dr. Smith keeps bees, e.g. Carniolans. '.repeat(500)])).toEqual([
    'Dr. Smith keeps bees, e.g. Carniolans.',
  ]);
});

test('text with no whole sentence gives a bounded fragment, and no text gives nothing', async () => {
  expect(await keySentences(['milk and eggs'])).toEqual(['milk and eggs']);
  expect(await keySentences(['word '.repeat(300)])).toEqual(['word '.repeat(80).trim()]);
  expect(await keySentences([])).toEqual([]);
});

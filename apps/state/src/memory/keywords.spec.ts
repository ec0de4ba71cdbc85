import { expect, test } from '@jest/globals';
import { fold, scores } from './keywords.js';

function found(query: string, texts: string[]): string[] {
  const all = scores(query, texts.map(fold));
  const scored = texts.map((text, i) => ({ text, score: all[i] ?? 0 })).filter(({ score }) => score > 0);
  return scored.sort((a, b) => b.score - a.score).map(({ text }) => text);
}

test.each([
  ['CAFE', 'The café opens at nine'],
  ['résumé', 'Send a RESUME.'],
  ['strasse', 'Hauptstraße? No: Straße 5'],
  ['lodz', 'Łódź'],
  ['ΟΔΟΣ', 'οδόστρωμα'],
  ['deploy', 'No deployments on Fridays'],
  ['api', 'ＡＰＩ'],
  ['redis', '我们用Redis存数据'],
  ['存', '我们用Redis存数据'],
  ['数据', '我们用Redis存数据'],
  ['数据存在哪里？', '我们用Redis存数据'],
  ['𠮷', '𠮷野家'],
  ['배포', '배포 일정'],
  ['🚀', 'Ship it🚀'],
  ['(a.*b', 'a or b'],
])('%s finds %s', (query, text) => {
  expect(found(query, [text, 'other'])).toEqual([text]);
});

test.each([
  ['ploy', 'deploy'],
  ['de', 'deploy'],
  ['数据', '据数'],
  ['数据', '人数，据说'],
  ['.*', 'anything'],
])('%s does not find %s', (query, text) => {
  expect(found(query, [text])).toEqual([]);
});

test.each([
  ['more words', 'release day', 'day of the release', 'release notes'],
  ['the phrase', 'release day', 'the release day', 'day of the release'],
  ['a whole word', 'cat', 'a category of cat', 'a category'],
  ['more of a Chinese phrase', '发布时间', '发布时间是周二', '时间到了就发布'],
])('%s ranks higher', (_, query, better, worse) => {
  expect(found(query, [worse, better])).toEqual([better, worse]);
});

test('a rare word counts for more than a common one', () => {
  expect(found('the invoice', ['the sky', 'the sea', 'an invoice'])[0]).toBe('an invoice');
});

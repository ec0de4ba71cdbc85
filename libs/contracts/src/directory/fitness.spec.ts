import { expect, test } from '@jest/globals';
import { estimateTokens } from './fitness.js';

// The counts are those of the tokenizers o200k_base and cl100k_base.
test.each([
  ['The release moved to March, as the changelog and the roadmap agree. No day is given.', 20, 20],
  ['发布时间推迟到了三月，更新日志和路线图的说法一致，但是都没有给出具体日期。', 24, 34],
  ['Die Veröffentlichung wurde auf März verschoben, ein genauer Tag wird nicht genannt.', 15, 22],
  ['版本 2.4 的 release notes 已经发布，请在 GitHub 上查看。', 18, 19],
])('the estimate for %s is near what real tokenizers count', (text, o200k, cl100k) => {
  expect(estimateTokens(text)).toBeGreaterThanOrEqual(Math.min(o200k, cl100k));
  expect(estimateTokens(text)).toBeLessThanOrEqual(Math.max(o200k, cl100k) * 1.4);
});

test('a string counts as it is, anything else as its JSON, and no input as nothing', () => {
  expect(['abcd', { a: '你好' }, '😀', null, undefined].map(estimateTokens)).toEqual([1, 4, 2, 0, 0]);
});

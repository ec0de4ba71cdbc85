import { expect, test } from '@jest/globals';
import markdownIt from 'markdown-it';
import { renderOmission, renderSummary } from './render.js';

const markdown = markdownIt({ html: true });

test.each([
  '<script>alert(1)</script> &amp; more',
  '![x](http://example.com/x.png) *a* __b__ `c` ~~d~~ \\',
  '# not a heading #',
  '1. not a list',
  '- nor this',
  '---',
  '[a]: b',
  'snake_case_中文_',
])('%s stays text as a file name, a quote and a doubt', (text) => {
  const html = markdown.utils.escapeHtml(text);
  const finding = { result: { quotes: [text] }, confidence: null, key_reasoning: [text], open_questions: [text] };
  expect(markdown.render(renderSummary(text, finding))).toBe(
    `<h2>${html}</h2>\n<blockquote>\n<p>${html}</p>\n</blockquote>\n<p><strong>Doubtful.</strong> ${html} ${html}</p>\n`,
  );
});

test('a line break in a file name does not start a line', () => {
  expect(markdown.render(renderOmission('a\nb.md', 'not read'))).toContain('<h2>a\\u000ab.md</h2>');
});

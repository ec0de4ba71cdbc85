import { expect, test } from '@jest/globals';
import markdownIt from 'markdown-it';
import { renderEntry } from './render.js';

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
])('%s stays text as a file name and as a quote', (text) => {
  const html = markdown.utils.escapeHtml(text);
  expect(markdown.render(renderEntry({ path: text, quotes: [text] }, false))).toBe(
    `<h2>${html}</h2>\n<blockquote>\n<p>${html}</p>\n</blockquote>\n`,
  );
});

test('a line break in a file name does not start a line', () => {
  expect(markdown.render(renderEntry({ path: 'a\nb.md', quotes: [] }, false))).toContain('<h2>a\\u000ab.md</h2>');
});

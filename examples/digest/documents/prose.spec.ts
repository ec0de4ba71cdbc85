import { expect, test } from '@jest/globals';
import { markdownProse, plainProse } from './prose.js';

test('only the prose of a Markdown document is kept, without its markup', () => {
  const source = `---
title: Front matter is not prose.

tags: [a]
---
# A heading

A **bold** [link](https://example.com) and \`a_b\`
wrap &amp; go on.<!-- hidden -->

\`\`\`js
// Code is not prose.
\`\`\`

| A table | is not |
| ------- | ------ |
| prose.  | either |

![A badge](badge.svg)

- An item.
- > A List<String>.
`;
  expect(markdownProse(source)).toEqual(['A bold link and a_b wrap & go on.', 'An item.', 'A List<String>.']);
});

test('a rule at the top does not start front matter', () => {
  expect(markdownProse('---\n\nKept.\n\n---\n')).toEqual(['Kept.']);
});

test('wrapped lines are joined with a space, except in Chinese', () => {
  const source = '    One *plain*\n    sentence.\n \n第一行，\n第二\n行。\n- an item\n2. another';
  expect(plainProse(source)).toEqual(['One *plain* sentence.', '第一行，第二行。', 'an item', 'another']);
});

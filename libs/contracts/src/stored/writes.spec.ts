import { expect, test } from '@jest/globals';
import { range } from './record-fields.js';
import { encodeWrites, type Write } from './writes.js';

/** Each line as its kind, key and words. */
function linesOf(writes: Write[]): string[][] {
  const [words, lines] = [encodeWrites(writes).split('\0'), [] as string[][]];
  while (words.length > 1) {
    const [kind = '', key = '', count] = words.splice(0, 3);
    lines.push([kind, key, ...words.splice(0, Number(count))]);
  }
  return lines;
}

test('a field, a member and a count that change twice are written once', () => {
  expect(
    linesOf([
      ['tree', 'a', 'task', '1'],
      ['add', 'queued', 'x'],
      ['remove', 'queued', 'y'],
      ['count', 'acme', 'runs', 1],
      ['tree', 'a', 'task', '2'],
      ['tree', 'a', 'span', '3'],
      ['remove', 'queued', 'x'],
      ['add', 'queued', 'y'],
      ['count', 'acme', 'runs', 2],
    ]),
  ).toEqual([
    ['tree', 'a', 'task', '2', 'span', '3'],
    ['count', 'acme', 'runs', '3'],
    ['remove', 'queued', 'x'],
    ['add', 'queued', '0', 'y'],
  ]);
});

test('a tree that is dropped and made again keeps only what came after', () => {
  expect(
    linesOf([
      ['tree', 'a', 'old', '1'],
      ['drop-tree', 'a', 'acme'],
      ['tree', 'a', 'new', '2'],
    ]),
  ).toEqual([
    ['tree', 'a', 'old', '1'],
    ['drop-tree', 'a', 'acme'],
    ['tree', 'a', 'new', '2'],
  ]);
});

test('no line has more words than Lua can pass on, and none parts a pair', () => {
  const lines = linesOf(range(1, 1200).map((nth) => ['session', 'k', `event:${nth}`, `${nth}`]));
  expect(lines.map((line) => line.length - 2)).toEqual([1000, 1000, 400]);
  expect(lines[1]?.slice(0, 4)).toEqual(['session', 'k', 'event:501', '501']);
});

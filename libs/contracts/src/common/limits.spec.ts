import { describe, expect, test } from '@jest/globals';
import { assertFits, chunks } from './limits.js';

describe('assertFits', () => {
  test('counts the bytes of JSON, not characters', () => {
    expect(() => assertFits('你好', 'The input', 8)).not.toThrow();
    expect(() => assertFits('你好', 'The input', 7)).toThrow('The input is 8 bytes as JSON, and the limit is 7');
  });

  test('refuses deep nesting instead of running out of stack', () => {
    const nested = (levels: number): unknown => JSON.parse('['.repeat(levels) + ']'.repeat(levels));
    expect(() => assertFits(nested(256), 'The input')).not.toThrow();
    expect(() => assertFits(nested(100_000), 'The input')).toThrow('nested more than 256 levels deep');
  });
});

describe('chunks', () => {
  const split = (...sizes: number[]) => [...chunks(sizes, (size) => size, 10)];

  test('fills each chunk up to the limit, in order', () => {
    expect(split(4, 6, 1, 8, 2)).toEqual([[4, 6], [1, 8], [2]]);
  });

  test('lets an item above the limit go alone', () => {
    expect(split(11, 1, 12, 1)).toEqual([[11], [1], [12], [1]]);
  });

  test('makes no empty chunk', () => {
    expect(split()).toEqual([]);
  });
});

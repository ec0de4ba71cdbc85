import { expect, test } from '@jest/globals';
import { Following } from './following.js';

function listener() {
  const following = new Following();
  return (now: number, offset: number, confirmed: Record<string, number>) => {
    const missed = following.hear({ offset, confirmed: new Map(Object.entries(confirmed)) }, now);
    return [following.count, ...missed];
  };
}

test('a replica is waited for from when it keeps up until it has been missed for five seconds', () => {
  const hear = listener();
  expect(hear(0, 100, { a: 100, b: 90 })).toEqual([2, 'b']);
  expect(hear(1, 200, { a: 200, b: 200 })).toEqual([2]);
  // The time counts from when it is first missed, however long nothing was written.
  expect(hear(60_000, 300, { a: 300 })).toEqual([2, 'b']);
  expect(hear(65_000, 400, { a: 400 })).toEqual([2, 'b']);
  expect(hear(65_001, 500, { a: 500 })).toEqual([1]);
  expect(hear(66_000, 600, { a: 600, b: 200 })).toEqual([1]);
  expect(hear(67_000, 700, { a: 700, b: 600 })).toEqual([2, 'b']);
  expect(hear(67_001, 800, { a: 800, b: 800 })).toEqual([2]);
});

test.each([
  ['has left', {}],
  ['is cut off', { a: 100 }],
])('a replica that catches up does not stand in for one that %s', (_, gone) => {
  const hear = listener();
  expect(hear(0, 100, { a: 100 })).toEqual([1]);
  expect(hear(1, 200, { ...gone, b: 200 })).toEqual([2, 'a']);
  expect(hear(5001, 300, { ...gone, b: 300 })).toEqual([2, 'a']);
  expect(hear(5002, 400, { ...gone, b: 400 })).toEqual([1]);
});

test('each replica is missed for its own five seconds', () => {
  const hear = listener();
  expect(hear(0, 100, { a: 100, b: 100, c: 100 })).toEqual([3]);
  expect(hear(1, 200, { b: 200, c: 200 })).toEqual([3, 'a']);
  expect(hear(5002, 300, { c: 300 })).toEqual([2, 'b']);
  expect(hear(10_003, 400, { c: 400 })).toEqual([1]);
});

import { expect, test } from '@jest/globals';
import { Following } from './following.js';

test('a replica is waited for from when it keeps up until it has been missed for five seconds', () => {
  const following = new Following();
  const countAfter = (now: number, copies: number, offset: number, confirmed: number[]) => {
    following.hear({ copies, offset, confirmed }, now);
    return following.count;
  };
  expect(countAfter(0, 1, 100, [100, 90])).toBe(2);
  expect(countAfter(1, 2, 200, [200, 200])).toBe(2);
  // The time counts from when it is first missed, however long nothing was written.
  expect(countAfter(60_000, 1, 300, [300])).toBe(2);
  expect(countAfter(65_000, 1, 400, [400])).toBe(2);
  expect(countAfter(65_001, 1, 500, [500])).toBe(1);
  expect(countAfter(66_000, 1, 600, [600, 200])).toBe(1);
  expect(countAfter(67_000, 1, 700, [700, 600])).toBe(2);
  expect(countAfter(67_001, 1, 800, [800, 700])).toBe(2);
});

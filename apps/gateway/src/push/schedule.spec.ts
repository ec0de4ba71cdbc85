import { expect, test } from '@jest/globals';
import { range, type PushProgress } from '#contracts';
import { AT_ONCE, deferralOf, retryAfter, type Call } from './schedule.js';

test('tries come ever later, up to ten minutes apart, and the last when the patience ends', () => {
  const waits: number[] = [];
  let [now, progress]: [number, PushProgress] = [0, { told: ['a'] }];
  for (let retry; (retry = retryAfter(progress, { now, patience: 2_000_000, chance: 0 })); now += retry.wait) {
    progress = retry.progress;
    waits.push(retry.wait / 1000);
  }
  expect(waits).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 377]);
  expect(progress).toEqual({ told: ['a'], failing: { tries: 12, since: 0 } });
});

const calls = (count: number, user: string, origin?: string): Call[] =>
  range(1, count).map((nth) => ({ user, origin: origin ?? `origin ${nth}`, since: nth - 1 }));

test("a slow origin holds up only its own user's calls to it, for as long as it has been slow", () => {
  const underWay = calls(AT_ONCE.origin, 'ann', 'slow');
  const deferral = (user: string, origin: string, others = underWay) =>
    deferralOf({ user, origin, since: 5000 }, others, 0);
  expect(deferral('ann', 'slow')).toBe(5000);
  expect(deferral('ann', 'slow', underWay.slice(1))).toBeUndefined();
  expect(deferral('ann', 'quick')).toBeUndefined();
  expect(deferral('bob', 'slow')).toBeUndefined();
});

test('one user with many origins leaves room for others', () => {
  const deferral = (user: string) => deferralOf({ user, origin: 'new', since: 1 }, calls(AT_ONCE.user, 'ann'), 1);
  expect([deferral('ann'), deferral('bob')]).toEqual([150, undefined]);
});

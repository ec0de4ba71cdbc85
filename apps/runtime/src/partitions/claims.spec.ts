import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import type { TaskRecord } from '#contracts';
import { Claims } from './claims.js';

const queued = { turn: { turn_id: 'turn', queue: 'q', queued_at: 0 } } as TaskRecord;
const claimed = { turn: { ...queued.turn, claim: { worker: 'holder', claim_id: 'c' } } } as TaskRecord;
let claims: Claims;

beforeEach(() => {
  jest.useFakeTimers();
  claims = new Claims(1000);
  claims.follow({ before: queued, after: claimed });
  jest.advanceTimersByTime(600);
});
afterEach(() => void jest.useRealTimers());

test("the holder's heartbeat renews a claim", () => {
  expect(claims.renew('holder', ['turn', 'gone'])).toEqual(['gone']);
  jest.advanceTimersByTime(600);
  expect(claims.silent()).toEqual([]);
});

test("neither another worker nor a change to the task, such as a child's result, renews it", () => {
  expect(claims.renew('other', ['turn'])).toEqual(['turn']);
  claims.follow({ before: claimed, after: { ...claimed, children: 1 } });
  jest.advanceTimersByTime(600);
  expect(claims.silent()).toEqual(['turn']);
});

test('a claim ends with its turn', () => {
  claims.follow({ before: claimed, after: {} as TaskRecord });
  expect(claims.renew('holder', ['turn'])).toEqual(['turn']);
});

import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { TurnSlots } from './turn-slots.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Keeps all of its slots busy with turns of one length. */
async function run(slots: TurnSlots, size: number, turns: number, millis: number) {
  for (let done = 0; done < turns; done += size) {
    const frees = await Promise.all(Array.from({ length: size }, () => slots.take()));
    jest.advanceTimersByTime(millis);
    for (const free of frees) free?.();
  }
  return slots.ahead;
}

test.each([
  [16, 64, 0, 128],
  [16, 64, 100, 3],
  [1, 64, 5, 4],
  [16, 48, 0, 0],
  [1, 64, 20, 0],
  [1000, 5000, 600, 0],
])('%i slots, after %i turns of %i ms, claim %i ahead', async (size, turns, millis, ahead) => {
  expect(await run(new TurnSlots(size), size, turns, millis)).toBe(ahead);
});

test('stops claiming ahead once turns stop ending', async () => {
  const slots = new TurnSlots(4);
  expect(await run(slots, 4, 64, 1)).toBe(32);
  jest.advanceTimersByTime(500);
  expect(slots.ahead).toBe(0);
});

test('a turn gives up on a slot that stays taken, which then goes to the next turn, once', async () => {
  const slots = new TurnSlots(1);
  await run(slots, 1, 64, 1);
  const free = await slots.take();
  const late = slots.take();
  await jest.advanceTimersByTimeAsync(250);
  expect([await late, slots.ahead]).toEqual([undefined, 0]);

  const next = [slots.take(), slots.take()];
  free?.();
  free?.();
  await jest.advanceTimersByTimeAsync(250);
  expect(await Promise.all(next)).toEqual([expect.any(Function), undefined]);
});

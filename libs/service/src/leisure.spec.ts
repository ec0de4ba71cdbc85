import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { range } from '#contracts';
import { Leisure } from './leisure.js';

test('jobs are done in order, a few in each turn of the event loop, and no more than 20,000 wait', async () => {
  const leisure = new Leisure(32);
  const done: number[] = [];
  for (const n of range(1, 20_005)) leisure.add(() => done.push(n));
  expect(done).toHaveLength(5);
  await nextTurn();
  expect(done).toHaveLength(37);
  for (let turn = 1; turn < 625; turn++) await nextTurn();
  expect(done).toEqual(range(1, 20_005));
});

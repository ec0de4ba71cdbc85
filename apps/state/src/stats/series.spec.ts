import { expect, test } from '@jest/globals';
import { seriesOf } from './series.js';

test('a refund comes off the latest steps that have a cost, and the backlog of a range is its peak', () => {
  const { points, total } = seriesOf(
    [{ cost: 5, backlog: 7 }, { cost: 1 }, { cost: -3, backlog: 2 }, { cost: 0.1 }],
    0,
    1000,
  );
  expect(points.map(({ cost }) => cost)).toEqual([3, 0, 0, 0.1]);
  expect(total).toMatchObject({ cost: 3.1, backlog: 7 });
});

import { expect, test } from '@jest/globals';
import { binField, figuresOf, range, type Tally } from '../index.js';

function latencyOf(durations: number[]) {
  const tally: Tally = {};
  for (const field of durations.map((millis) => binField('latency_ms', millis))) tally[field] = (tally[field] ?? 0) + 1;
  return figuresOf(tally).latency_ms;
}

test('any duration comes back within 10%', () => {
  const durations = [...range(0, 2000), ...range(11, 32).map((power) => 2 ** power + 1)];
  expect(durations.filter((millis) => Math.abs((latencyOf([millis])?.p50 ?? -1) - millis) > millis / 10)).toEqual([]);
});

test('a percentile is the duration of that rank, and null where there is none', () => {
  const times = (count: number, millis: number) => range(1, count).map(() => millis);
  expect(latencyOf([...times(50, 1), ...times(45, 2), ...times(4, 3), 60_000])).toEqual({ p50: 1, p95: 2, p99: 3 });
  expect(latencyOf([])).toBeNull();
});

import { expect, test } from '@jest/globals';
import { parseDuration } from './duration.js';

test.each([
  ['0s', 0],
  ['500ms', 500],
  ['1.5s', 1500],
  ['2h', 7_200_000],
  ['2 Hours', 7_200_000],
  ['1h30m', 5_400_000],
  ['1 hour 30 min', 5_400_000],
  ['3d', 259_200_000],
])('%s is %d milliseconds', (text, millis) => {
  expect(parseDuration(text)).toBe(millis);
});

test.each(['', '30', '-1s', 'soon', '5 apples', '1h30', '1m 2d', '1h 1h', '1,5h', '101y'])(
  '%j is refused by name',
  (text) => {
    expect(() => parseDuration(text)).toThrow(`"${text}" is not a duration`);
  },
);

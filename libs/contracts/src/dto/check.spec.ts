import { expect, test } from '@jest/globals';
import { check, ChildSpecDto, RootSpecDto, TeamFileDto } from './index.js';

test('returns the fields that were given, without nulls, and the payload itself', () => {
  const input = { anything: null };
  const spec = check(RootSpecDto, { capability: '摘要', goal: null, input }, 'The task');
  expect(spec).toStrictEqual({ capability: '摘要', input });
  expect(spec.input).toBe(input);
});

test.each([
  [null, 'The task must be an object'],
  [[], 'The task must be an object'],
  [{ capabilty: 'work' }, 'unknown field "capabilty" (the nearest is "capability")'],
  [{ budget: '1h' }, 'unknown field "budget" ("budget" belongs under stop_conditions)'],
  [{ priority: '1' }, 'priority must be an integer'],
  [{ constructor: 1 }, 'unknown field "constructor"'],
  [{ depends_on: ['draft'] }, 'unknown field "depends_on"'],
  [{ capability: 'two words' }, 'capability must be 1 to 64 letters'],
  [{ goal: 1 }, 'goal must be a string'],
  [{ known_facts: 'one' }, 'known_facts must be an array'],
  [{ sign_off: 'never' }, 'sign_off must be one of the following values: manual, auto'],
  [{ stop_conditions: 2 }, 'stop_conditions must be an object'],
  [{ stop_conditions: { max_retries: -1 } }, 'max_retries must not be less than 0'],
  [{ stop_conditions: { retries: 1 } }, 'stop_conditions: unknown field "retries"'],
])('a root given as %j is refused: %s', (value, cause) => {
  expect(() => check(RootSpecDto, value, 'The task')).toThrow(cause);
});

test('names several causes at once', () => {
  expect(() => check(ChildSpecDto, { teem: 'desk', depends_on: 'draft' }, 'The task')).toThrow(
    /unknown field "teem".*; depends_on must be an array/,
  );
});

test('refuses a team file without its team', () => {
  expect(() => check(TeamFileDto, { team: null }, 'The file')).toThrow('The file: team must be given');
});

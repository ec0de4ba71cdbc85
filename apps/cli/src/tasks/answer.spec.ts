import { expect, test } from '@jest/globals';
import { readAnswer } from './answer.js';

test.each<[string, Record<string, unknown> | undefined, unknown]>([
  ['007', { type: 'string' }, '007'],
  ['true', { type: 'string' }, 'true'],
  ['1', { enum: ['1', '2'] }, '1'],
  ['1', { enum: [1, 2] }, 1],
  ['No', { type: 'boolean' }, false],
  ['y', { type: 'boolean' }, true],
  ['false', { type: 'boolean' }, false],
  ['not yet', { type: 'boolean' }, 'not yet'],
  ['-2.5', { type: 'number' }, -2.5],
  ['{"a": 1}', { type: 'object' }, { a: 1 }],
  ['false', undefined, false],
  ['"no"', undefined, 'no'],
  ['no', { type: 'string' }, 'no'],
])('%j under the schema %j is %j', (typed, schema, answer) => {
  expect(readAnswer(typed, schema)).toEqual(answer);
});

test('a bare "no" to a question without a schema is refused, as its text would count as true', () => {
  expect(() => readAnswer('No')).toThrow('Answer false');
});

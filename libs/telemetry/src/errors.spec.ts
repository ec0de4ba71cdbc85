import { expect, test } from '@jest/globals';
import { Refusal } from '#contracts';
import { errorType, loggedError, mayQuote } from './errors.js';

test('a logged error has its kind and its frames, and none of its words or fields', () => {
  const error = Object.assign(new RangeError('private\n    at /private.js:1:1', { cause: 'private' }), {
    args: ['private'],
  });
  const logged = loggedError(error, false);
  expect(logged).toMatchObject({
    type: 'RangeError',
    stack: expect.arrayContaining([expect.stringContaining('errors.spec')]),
  });
  const reworded = loggedError({ stack: 'Error: Meet\n    at private, 10:30:00', message: 'It failed' }, false);
  expect(JSON.stringify([logged, reworded, loggedError('private', false)])).not.toContain('private');
  expect(loggedError(error, true)).toEqual({ ...logged, message: error.message });
});

test('a code or a name that is more than a word is no kind', () => {
  const errors = [{ code: 'ENOENT', name: 'Error' }, { code: 'a private matter', name: 'Odd' }, { name: 'a b' }, null];
  expect(errors.map(errorType)).toEqual(['ENOENT', 'Odd', 'Error', 'Error']);
});

test("only those of the mesh's errors that quote what was sent lose their message", () => {
  const errors = [new SyntaxError(), new Refusal('invalid_request', ''), new Refusal('unavailable', ''), new Error()];
  expect(errors.map(mayQuote)).toEqual([true, true, false, false]);
});

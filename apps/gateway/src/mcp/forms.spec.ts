import { expect, test } from '@jest/globals';
import type { JsonSchema } from '#contracts';
import { answerIn, inputRequestOf } from './forms.js';

const asked = (schema?: JsonSchema) => ({ question_id: 'q', question: 'Which?', schema });
const flat = { type: 'object', properties: { city: { type: 'string' }, days: { type: 'integer' } } };

test.each<[string, JsonSchema | undefined, object, unknown]>([
  ['no schema', undefined, { answer: '12' }, '12'],
  ['a choice', { enum: ['a', 'b'] }, { answer: 'b' }, 'b'],
  ['a flag', { type: 'boolean' }, { answer: false }, false],
  ['flat fields', flat, { city: 'Oslo', days: 2 }, { city: 'Oslo', days: 2 }],
  ['nested fields', { type: 'object', properties: { trip: flat } }, { answer: '{"trip":{}}' }, { trip: {} }],
  ['a list', { type: 'array', items: { type: 'number' } }, { answer: '[1,2]' }, [1, 2]],
])('a question with %s has a form, whose content is read back', (_, schema, content, answer) => {
  const { params } = inputRequestOf(asked(schema));
  expect('requestedSchema' in params && Object.keys(params.requestedSchema.properties)).toEqual(Object.keys(content));
  expect(answerIn({ action: 'accept', content }, asked(schema))).toEqual(answer);
});

test('what an approval is about is shown with it', () => {
  expect(inputRequestOf({ ...asked(), about: { sum: 9000 } }).params.message).toMatch(/Which\?.*"sum": 9000/s);
});

test('a form that is put away, declined or empty gives no answer', () => {
  expect(answerIn({ action: 'cancel' }, asked({ type: 'boolean' }))).toBeUndefined();
  expect(() => answerIn({ action: 'decline' }, asked())).toThrow('cannot go on without an answer');
  expect(() => answerIn({ action: 'accept' }, asked({ type: 'boolean' }))).toThrow('has no "answer"');
  expect(() => answerIn({ roots: [] }, asked())).toThrow('not the result of an elicitation');
});

import { Part } from '@a2a-js/sdk';
import { expect, test } from '@jest/globals';
import { toJsonSchema } from '../schemas/index.js';
import { artifactOf, filesIn, packageOf, readParts, resultArtifact } from './index.js';

const partsOf = (...json: object[]) => json.map((one) => Part.fromJSON(one));
const FILE = { name: 'a.txt', media_type: 'text/plain', url: 'https://example.com/a.txt' };

test.each<[schema: Record<string, unknown> | undefined, text: string, value: unknown, fits?: false]>([
  [undefined, '42', '42'],
  [{ type: 'string' }, '42', '42'],
  [{ type: 'object' }, 'Hello', { text: 'Hello' }],
  [{ text: 'string' }, '{"a":1}', { text: '{"a":1}' }],
  [{ topic: 'string' }, 'Bees', { topic: 'Bees' }],
  [{ count: 'integer' }, '3', { count: 3 }],
  [{ a: 'string', b: 'integer' }, '{"a":"x","b":1}', { a: 'x', b: 1 }],
  [{ type: 'boolean' }, ' Yes! ', true],
  [{ type: 'boolean' }, 'no', false],
  [{ type: 'boolean' }, 'yes, but not today', 'yes, but not today', false],
  [{ type: 'integer' }, ' 7 ', 7],
  [{ type: 'integer' }, 'seven', 'seven', false],
  [{ enum: ['red', 'blue'] }, 'Red', 'red'],
  [{ text: 'string', n: 'integer' }, 'Hello', { text: 'Hello' }, false],
])('under the schema %j, the text %j reads as %j', (...[schema, text, value, fits = true]) => {
  const reading = readParts(partsOf({ text }), schema && toJsonSchema(schema));
  expect([reading.value, reading.fits]).toEqual([value, fits]);
});

test('data is the value, and text beside it fills the field that it lacks or is set aside', () => {
  const parts = partsOf({ text: 'Hello' }, { data: { n: 1 } });
  expect(readParts(parts, toJsonSchema({ n: 'integer' }))).toMatchObject({ value: { n: 1 }, aside: 'Hello' });
  expect(readParts(parts, toJsonSchema({ text: 'string', n: 'integer' }))).toMatchObject({
    value: { text: 'Hello', n: 1 },
    aside: undefined,
  });
});

test('files go into a value that has a place for them', () => {
  const read = (schema?: Record<string, unknown>) =>
    readParts(partsOf({ text: 'Hi' }), schema && toJsonSchema(schema), [FILE]);
  const whole = { value: { text: 'Hi', files: [FILE] }, has_files: true };
  expect([read(), read({ text: 'string', files: 'array' })]).toMatchObject([whole, whole]);
  expect(read({ type: 'string' })).toMatchObject({ value: 'Hi', has_files: false });
  expect(filesIn(partsOf({ text: 'Hi' }, { url: FILE.url, filename: 'a.txt', mediaType: 'text/plain' }))).toEqual([
    FILE,
  ]);
});

test.each([['Text'], [''], ['null'], [null], [0], [false], [[1, 'a']], [{ a: null }]])(
  'the result %j and its doubts survive the wire',
  (result) => {
    const payload = { result, confidence: 0.4, key_reasoning: [], sources: ['A book'], open_questions: ['Why?'] };
    const { parts, metadata } = resultArtifact(payload);
    const wire = JSON.parse(JSON.stringify(parts.map((part) => Part.toJSON(part)))) as object[];
    expect(packageOf([{ parts: partsOf(...wire), metadata }])).toEqual(payload);
  },
);

test("a stranger's artifacts come to one text, a list, or nothing", () => {
  const of = (...lists: object[][]) => packageOf(lists.map((parts) => artifactOf('id', '', partsOf(...parts))))?.result;
  expect(of([{ text: 'Hel' }, { text: 'lo' }], [{ text: 'Bye' }])).toBe('Hello\nBye');
  expect(of([{ text: 'Hello' }], [{ data: { n: 1 } }])).toEqual(['Hello', { n: 1 }]);
  expect(of([{ url: FILE.url }])).toBeUndefined();
});

import { describe, expect, test } from '@jest/globals';
import { checkerFor, toJsonSchema } from './index.js';

describe('toJsonSchema', () => {
  test('expands the shorthand, in which every field is required', () => {
    expect(toJsonSchema({ texts: 'array', share: 'float' })).toEqual({
      type: 'object',
      properties: { texts: { type: 'array' }, share: { type: 'number' } },
      required: ['texts', 'share'],
    });
  });

  test('allows a field named `type` beside others', () => {
    expect(toJsonSchema({ type: 'string', text: 'string' }).required).toEqual(['type', 'text']);
  });

  test.each([{}, { type: 'string' }, { enum: [1, 2] }, { properties: { text: { type: 'string' } } }])(
    'leaves %j as it is',
    (schema) => {
      expect(toJsonSchema(schema)).toBe(schema);
    },
  );

  test('names the field whose type is unknown', () => {
    expect(() => toJsonSchema({ text: 'str' })).toThrow('The type of "text" is "str", not one of string,');
  });
});

describe('checkerFor', () => {
  test('says where a value is wrong, and nothing of one that is right', () => {
    const faultIn = checkerFor(toJsonSchema({ count: 'integer' }));
    expect(faultIn({ count: 1 }, 'input')).toBeUndefined();
    expect(faultIn({ count: '1' }, 'input')).toBe('input/count must be integer');
    expect(faultIn({}, 'input')).toBe("input must have required property 'count'");
  });

  test.each([
    { prefixItems: [{ type: 'string' }] },
    { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] },
  ])('reads %j in its own dialect', (schema) => {
    expect(checkerFor(schema)([1], 'input')).toBe('input/0 must be string');
  });

  test('keeps apart two schemas with the same $id', () => {
    expect(checkerFor({ $id: 'answer', type: 'string' })(1, 'answer')).toBe('answer must be string');
    expect(checkerFor({ $id: 'answer', type: 'number' })(1, 'answer')).toBeUndefined();
  });

  test('refuses an invalid schema', () => {
    expect(() => checkerFor({ type: 'text' })).toThrow('The schema is invalid');
  });
});

test('a schema that Ajv would check asynchronously is refused', () => {
  expect(() => checkerFor({ $async: true, type: 'boolean' })).toThrow('$async');
});

import { expect, test } from '@jest/globals';
import { z } from 'zod';
import type { JsonSchema } from '../directory/directory.js';
import { range } from '../stored/record-fields.js';
import { compile } from './compile.js';
import { checkerFor } from './index.js';

// Without their bounds, most of these checks would not end in a lifetime.

const faultIn = (schema: JsonSchema, value: unknown) => checkerFor(schema)(value, 'input');
const ALMOST = `${'a'.repeat(200)}!`;
const CUT_OFF = /^input cannot be checked against its schema: it takes more than 10\d ms/;

test('a pattern that would backtrack gives the right answer', () => {
  expect(faultIn({ pattern: '^(a+)+$' }, ALMOST)).toBe('input must match pattern "^(a+)+$"');
  expect(faultIn({ pattern: '^(\\w+\\s?)*$|!' }, ALMOST)).toBeUndefined();
  const keyed = { patternProperties: { '^(a|a)*$': true }, additionalProperties: false };
  expect(faultIn(keyed, { [ALMOST]: 1 })).toBe('input must NOT have additional properties');
});

test.each(['^(?=a)(a+)+$', '^(a+)+\\1$'])('%s, which RE2 lacks, is cut off and still works afterwards', (pattern) => {
  expect(faultIn({ pattern }, ALMOST)).toMatch(CUT_OFF);
  expect([faultIn({ pattern }, 'aa'), faultIn({ pattern }, 'b')]).toEqual([
    undefined,
    `input must match pattern "${pattern}"`,
  ]);
});

test('references that double at each level are cut off', () => {
  const level = (n: number) => ({ allOf: [{ $ref: `#/$defs/d${n + 1}` }, { $ref: `#/$defs/d${n + 1}` }] });
  const $defs = { ...Object.fromEntries(range(0, 59).map((n) => [`d${n}`, level(n)])), d60: { type: 'number' } };
  expect(faultIn({ $defs, $ref: '#/$defs/d0' }, 1)).toMatch(CUT_OFF);
});

test('a schema may refer to itself, and one that does nothing else meets no value', () => {
  const tree = { type: 'array', items: { $ref: '#' } };
  expect([faultIn(tree, [[], [[]]]), faultIn(tree, [[1]])]).toEqual([undefined, 'input/0/0 must be array']);
  expect(faultIn({ allOf: [{ $ref: '#' }] }, 1)).toContain('cannot be checked against its schema');
});

test('uniqueItems takes a long list, and ignores the order of keys', () => {
  const items = range(1, 10_000).map((id) => ({ id, tag: 'x' }));
  expect(faultIn({ uniqueItems: true }, items)).toBeUndefined();
  expect(faultIn({ uniqueItems: true }, [...items, { tag: 'x', id: 3 }])).toContain('items 2 and 10000 are identical');
  expect([faultIn({ uniqueItems: true }, [1, '1']), faultIn({ uniqueItems: false }, [1, 1])]).toEqual([
    undefined,
    undefined,
  ]);
});

test.each<[string, z.ZodType, string]>([
  ['email', z.email(), 'ada.l+x@example.org'],
  ['uuid', z.uuid(), '123e4567-e89b-42d3-a456-426614174000'],
  ['datetime', z.iso.datetime({ offset: true }), '2028-02-29T12:00:00+01:00'],
  ['duration', z.iso.duration(), 'P1DT2H'],
  ['hostname', z.hostname(), 'mesh.example.org'],
  ['emoji', z.emoji(), '👍🏽'],
  ['ipv6', z.ipv6(), '2001:db8::1'],
  ['base64', z.base64(), 'aGk='],
  ['password', z.string().regex(/^(?=.*\d)(?=.*[A-Z]).{8,2000}$/), 'Correct1horse'],
])("zod's pattern for %s works", (_, schema, good) => {
  const json = z.toJSONSchema(schema);
  expect([faultIn(json, good), faultIn(json, '? ?')]).toEqual([
    undefined,
    expect.stringContaining('must match pattern'),
  ]);
});

test('an ordinary schema has a bound, and so needs no deadline', () => {
  const person = z.object({ id: z.uuid(), email: z.email() });
  const json = z.toJSONSchema(z.object({ from: person, to: z.array(person) }), { reused: 'ref' });
  expect([JSON.stringify(json).includes('$ref'), compile(json).weight < 1000]).toEqual([true, true]);
});

test('a schema that is too large or has a broken pattern is refused when it is given', () => {
  expect(() => checkerFor({ description: 'x'.repeat(140_000) })).toThrow('and the limit is 131072');
  expect(() => checkerFor({ pattern: '(' })).toThrow('The schema is invalid: Invalid regular expression');
});

test('what every object inherits is not a field', () => {
  expect(faultIn({ required: ['constructor'] }, {})).toBe("input must have required property 'constructor'");
  expect(faultIn({ properties: { toString: { type: 'string' } } }, {})).toBeUndefined();
});

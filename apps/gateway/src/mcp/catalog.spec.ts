import { describe, expect, test } from '@jest/globals';
import { EMPTY_DIRECTORY, range, type CapabilityDeclaration, type DirectoryEntry, type JsonSchema } from '#contracts';
import { checkerFor } from '#contracts/schemas';
import { catalogOf } from './catalog.js';
import { toolNameOf } from './names.js';
import { keySchema } from './schemas.js';
import { toolErrorOf } from './standing.js';
import { Tools } from './tools.js';
import { Work } from './work.js';

const entry = (
  agent_id: string,
  declared: Partial<CapabilityDeclaration>,
  rest?: Partial<DirectoryEntry>,
): DirectoryEntry => ({
  ...{ agent_id, version: '1', environment: 'default', online: true, load: 0, workers: [], slots: 1, since: 1 },
  capabilities: [{ name: 'work', ...declared }],
  ...rest,
});

function toolOf(...agents: DirectoryEntry[]) {
  const [offering] = catalogOf({ ...EMPTY_DIRECTORY, agents }, 'ann');
  if (!offering) throw new Error('No tool');
  const { inputSchema, outputSchema = {} } = offering.describe();
  const meets = (schema: JsonSchema, value: unknown) => checkerFor(schema)(value, 'it') === undefined;
  return {
    inputSchema,
    outputSchema,
    specOf: offering.specOf,
    takes: (args: object) => meets(inputSchema, args),
    gives: (result: unknown) => meets(outputSchema, { task_id: 't', status: 'completed', result }),
  };
}

test('tool names are valid and unique, whatever the identifiers', () => {
  const long = 'a'.repeat(63);
  const plain = [
    'sum',
    'Sum',
    'a_b',
    'a.b',
    'a+b',
    '摘要',
    '翻译',
    'résumé',
    'get_task',
    'team_sum',
    `${long}1`,
    `${long}2`,
  ];
  const identifiers = [...plain, toolNameOf('capability', 'a.b')];
  const names = identifiers.flatMap((one) => [toolNameOf('capability', one), toolNameOf('team', one)]);
  expect(names.filter((name) => !/^[a-zA-Z0-9_-]{1,64}$/.test(name))).toEqual([]);
  expect(new Set([...names, 'get_task']).size).toBe(2 * identifiers.length + 1);
  expect(names.slice(0, 2)).toEqual(['sum', 'team_sum']);
  expect(toolNameOf('capability', 'résumé')).toMatch(/^resume_[0-9a-f]{12}$/);
});

describe('arguments', () => {
  test("are an object's own fields, even one named input", () => {
    const input_schema = { type: 'object', properties: { input: { type: 'string' } }, additionalProperties: false };
    const { takes, specOf } = toolOf(entry('a', { input_schema }));
    expect([takes({ input: 'x', idempotency_key: 'k' }), takes({ other: 1 })]).toEqual([true, false]);
    expect(specOf({ input: 'x' })).toMatchObject({ capability: 'work', input: { input: 'x' } });
  });

  test('are wrapped where the input has a key of its own', () => {
    const input_schema = { type: 'object', properties: { idempotency_key: { type: 'integer' } } };
    const { takes, specOf } = toolOf(entry('a', { input_schema }));
    const args = { input: { idempotency_key: 1 } };
    expect([takes(args), takes({})]).toEqual([true, false]);
    expect(specOf(args)).toMatchObject(args);
  });

  test("meet any agent's schema, whose references still lead home", () => {
    const tree = { type: 'array', items: { $ref: '#' } };
    const named = {
      properties: { default: { $ref: '#/$defs/a' } },
      type: 'object',
      $defs: { a: { const: { format: '#' } } },
    };
    const { takes } = toolOf(entry('a', { input_schema: tree }), entry('b', { input_schema: named }));
    const inputs = [[[[]]], { default: { format: '#' } }, [1], { default: {} }];
    expect(inputs.map((input) => takes({ input }))).toEqual([true, true, false, false]);
  });

  test('keep their dialect', () => {
    const input_schema = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      type: 'array',
      items: [{ type: 'string' }],
    };
    const { takes } = toolOf(entry('a', { input_schema }));
    expect([takes({ input: ['a', 1] }), takes({ input: [1] })]).toEqual([true, false]);
  });
});

test('a result may be what any agent declares, or the list of a split task', () => {
  const [text, count] = [{ output_schema: { type: 'string' } }, { output_schema: { type: 'integer' } }];
  const given = (...agents: DirectoryEntry[]) => ['a', 1, ['a']].map(toolOf(...agents).gives);
  expect(given(entry('a', text))).toEqual([true, false, false]);
  expect(given(entry('a', text), entry('b', count))).toEqual([true, true, false]);
  expect(given(entry('a', { ...text, evaluates: true }))).toEqual([true, false, true]);
  expect(given(entry('a', text), entry('b', {}))).toEqual([true, true, true]);
});

test('schemas suit clients that know only draft 7, take no boolean for a field, and check refusals', () => {
  const input_schema = { type: 'object', properties: { any: true, none: false } };
  const output_schema = { type: 'array', prefixItems: [{ type: 'integer' }], items: false };
  const { inputSchema, outputSchema } = toolOf(entry('a', { input_schema, output_schema }));
  expect(inputSchema.properties).toEqual({ any: {}, none: { not: {} }, idempotency_key: keySchema });
  const check = checkerFor({ ...outputSchema, $schema: 'http://json-schema.org/draft-07/schema#' });
  const [done, refusal] = [
    { task_id: 't', status: 'completed', result: [1] },
    toolErrorOf('busy', 'Later').structuredContent,
  ];
  expect([check(done, 'it'), check(refusal, 'it')]).toEqual([undefined, undefined]);
});

test('a long list comes in pages, with each tool once', async () => {
  const names = range(1000, 1500).map((n) => `c${n}`);
  const directory = { ...EMPTY_DIRECTORY, agents: names.map((name) => entry(name, { name })) };
  const exchange = { by: { user: 'ann', role: 'user' }, backend: { state: () => Promise.resolve(directory) } } as never;
  const tools = new Tools(exchange, new Work(exchange));
  const first = await tools.list();
  const second = await tools.list(first.nextCursor);
  expect([...first.tools.slice(4), ...second.tools].map(({ name }) => name)).toEqual(names);
  expect([second.tools.length, second.nextCursor]).toEqual([1, undefined]);
});

test('a tool is the current version, in an environment that has it', () => {
  const old = entry('a', { input_schema: { type: 'string' } }, { environment: 'gpu' });
  const next = entry('a', { input_schema: { type: 'integer' } }, { environment: 'gpu', version: '2', since: 2 });
  const { takes, specOf } = toolOf(old, next);
  expect([takes({ input: 1 }), takes({ input: 'a' })]).toEqual([true, false]);
  expect(specOf({})).toMatchObject({ environment: 'gpu' });
  expect(toolOf(next, entry('b', {})).specOf({})).toMatchObject({ environment: undefined });
});

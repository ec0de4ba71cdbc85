import { Ajv, type FuncKeywordDefinition, type Options, type SchemaValidateFunction, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import { stringify } from 'safe-stable-stringify';
import type { JsonSchema } from '../directory/directory.js';
import { assertFits, MAX_SCHEMA_BYTES } from '../common/limits.js';
import { Refusal } from '../common/refusal.js';
import { OutOfTime, within } from './deadline.js';
import { Pattern } from './patterns.js';
import { weightOf } from './weight.js';

const MAX_COMPILE_MILLIS = 1000;

export interface Compiled {
  validate: ValidateFunction;
  patterns: Pattern[];
  /** See `weightOf`. */
  weight: number;
}

const OPTIONS: Options = {
  strict: false,
  validateSchema: false,
  validateFormats: false,
  logger: false,
  // Every object inherits a `constructor`, which is no field of it.
  ownProperties: true,
  // Inlined, each use of a definition would be compiled again.
  inlineRefs: false,
};

/** Ajv's own compares each item with each other. */
const areUnique: SchemaValidateFunction = (wanted: boolean, items: unknown[]) => {
  const seen = new Map<string | undefined, number>();
  for (const [nth, item] of (wanted ? items : []).entries()) {
    const text = stringify(item);
    const first = seen.get(text);
    seen.set(text, nth);
    if (first === undefined) continue;
    areUnique.errors = [{ message: `must NOT have duplicate items (items ${first} and ${nth} are identical)` }];
    return false;
  }
  return true;
};

const uniqueItems: FuncKeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  schemaType: 'boolean',
  validate: areUnique,
};

function build(schema: JsonSchema): Compiled {
  // Ajv would answer with a promise, which passes for "valid".
  if ('$async' in schema) throw new Error('$async is not JSON Schema');
  const patterns = new Map<string, Pattern>();
  const patternFor = (source: string): Pattern => {
    const pattern = patterns.get(source) ?? new Pattern(source);
    patterns.set(source, pattern);
    return pattern;
  };
  const Dialect = String(schema.$schema).includes('draft-07') ? Ajv : Ajv2020;
  // An instance keeps all that it has compiled, so each schema gets its own.
  const ajv = new Dialect({
    ...OPTIONS,
    code: { optimize: false, regExp: Object.assign(patternFor, { code: 'pattern' }) },
  });
  const validate = ajv.removeKeyword('uniqueItems').addKeyword(uniqueItems).compile(schema);
  return { validate, patterns: [...patterns.values()], weight: weightOf(schema, patterns) };
}

const cache = new LRUCache<string, Compiled>({
  max: 1000,
  maxSize: 8 << 20,
  sizeCalculation: (_, text) => text.length,
});

export function compile(schema: JsonSchema): Compiled {
  const text = JSON.stringify(schema);
  let compiled = cache.get(text);
  if (compiled) return compiled;
  assertFits(schema, 'The schema', MAX_SCHEMA_BYTES);
  try {
    compiled = within(MAX_COMPILE_MILLIS, () => build(schema));
  } catch (error) {
    const { message } = error as Error;
    if (error instanceof OutOfTime || error instanceof RangeError)
      throw new Refusal('too_large', `The schema is too complex to compile: ${message}`);
    throw new Refusal('invalid_request', `The schema is invalid: ${message}`);
  }
  cache.set(text, compiled);
  return compiled;
}

import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import type { JsonSchema } from '../directory.js';
import { Refusal } from '../refusal.js';

const JSON_TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
const SHORTHAND_TYPES = new Map([...JSON_TYPES.map((type) => [type, type] as const), ['float', 'number']]);
const KEYWORDS = ['$schema', '$ref', 'enum', 'const', 'anyOf', 'oneOf', 'allOf', 'not', 'properties'];

const isTypeName = (value: unknown): boolean => typeof value === 'string' && SHORTHAND_TYPES.has(value);

/** `{ type: 'string' }` is JSON Schema, while `{ type: 'string', text: 'string' }` is shorthand for two fields. */
function isJsonSchema({ type, ...rest }: JsonSchema): boolean {
  const others = Object.values(rest);
  if (others.length > 0 && others.every(isTypeName)) return false;
  return type !== undefined || others.length === 0 || KEYWORDS.some((keyword) => keyword in rest);
}

/** Expands the shorthand `{ field: 'string' }`, in which every field is required. JSON Schema passes unchanged. */
export function toJsonSchema(schema: JsonSchema): JsonSchema {
  if (isJsonSchema(schema)) return schema;
  const properties = Object.entries(schema).map(([field, written]) => {
    const type = typeof written === 'string' ? SHORTHAND_TYPES.get(written) : undefined;
    if (type) return [field, { type }] as const;
    const known = [...SHORTHAND_TYPES.keys()].join(', ');
    throw new Refusal('invalid_request', `The type of "${field}" is ${JSON.stringify(written)}, not one of ${known}`);
  });
  return { type: 'object', properties: Object.fromEntries(properties), required: Object.keys(schema) };
}

const compiled = new LRUCache<string, ValidateFunction>({ max: 256 });

function compile(schema: JsonSchema): ValidateFunction {
  const text = JSON.stringify(schema);
  let validate = compiled.get(text);
  if (!validate) {
    // Ajv would answer with a promise, which passes for "valid".
    if ('$async' in schema) throw new Refusal('invalid_request', 'The schema is invalid: $async is not JSON Schema');
    const Dialect = String(schema.$schema).includes('draft-07') ? Ajv : Ajv2020;
    try {
      // An instance keeps all that it has compiled, so each schema gets its own.
      validate = new Dialect({ strict: false, validateSchema: false, validateFormats: false }).compile(schema);
    } catch (error) {
      throw new Refusal('invalid_request', `The schema is invalid: ${(error as Error).message}`);
    }
    compiled.set(text, validate);
  }
  return validate;
}

/** Returns a function that says what is wrong with a value, if anything. An invalid schema is refused. */
export function checkerFor(schema: JsonSchema): (value: unknown, what: string) => string | undefined {
  const validate = compile(schema);
  return (value, what) =>
    validate(value) ? undefined : validate.errors?.map((e) => `${what}${e.instancePath} ${e.message ?? ''}`).join('; ');
}

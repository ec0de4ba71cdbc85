import type { JsonSchema } from '../directory/directory.js';
import { jsonBytes } from '../common/limits.js';
import { Refusal } from '../common/refusal.js';
import { compile, type Compiled } from './compile.js';
import { OutOfTime, within } from './deadline.js';

export { assertDeclarable } from './declarations.js';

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

/** A check within both of these is sure to be quick, and is spared the cost of a deadline. */
const SMALL_BYTES = 16 * 1024;
const LITTLE_WORK = 1_000_000;
/** A check may take this long, and as long again for each MiB of its value. */
const CHECK_MILLIS = 100;
const MAX_ERRORS_TOLD = 10;

function passes({ validate, patterns, weight }: Compiled, value: unknown): boolean {
  const bytes = jsonBytes(value);
  if (bytes <= SMALL_BYTES && bytes * weight <= LITTLE_WORK) return validate(value);
  const reset = (): void => patterns.forEach((pattern) => pattern.reset());
  return within(CHECK_MILLIS * (1 + bytes / 2 ** 20), () => validate(value), reset);
}

/**
 * Returns a function that says what is wrong with a value, if anything. An invalid schema is refused. A value that
 * is too costly to check does not meet the schema.
 */
export function checkerFor(schema: JsonSchema): (value: unknown, what: string) => string | undefined {
  const compiled = compile(schema);
  return (value, what) => {
    try {
      if (passes(compiled, value)) return undefined;
    } catch (error) {
      const hint = error instanceof OutOfTime ? ". Simplify the schema's patterns or references" : '';
      return `${what} cannot be checked against its schema: ${(error as Error).message}${hint}`;
    }
    const errors = compiled.validate.errors?.slice(0, MAX_ERRORS_TOLD) ?? [];
    return errors.map(({ instancePath, message = '' }) => `${what}${instancePath} ${message}`).join('; ');
  };
}

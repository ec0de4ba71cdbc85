import { MAX_NAME_LENGTH, type JsonSchema } from '#contracts';
import { isObject } from '#contracts/dto';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';
/** The mesh checks no format, so a client that did could refuse a good result. */
const DROPPED = ['$schema', '$id', 'x-mcp-header', 'format'];
const HOLD_DATA = ['const', 'enum', 'default', 'examples'];
const HOLD_NAMES = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas', 'dependencies'];
/** With no other keyword, an object's schema can take one more field. */
const OF_PLAIN_OBJECT =
  /^(type|properties|required|additionalProperties|title|description|\$schema|\$defs|definitions)$/;

export const KEY = 'idempotency_key';

export const keySchema = {
  type: 'string',
  minLength: 1,
  maxLength: MAX_NAME_LENGTH,
  description: 'Optional. A call that repeats this key and its arguments gets the first task, and starts no other.',
};

const mapValues = (object: object, map: (value: unknown, key: string) => unknown): JsonSchema =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));

/** For one field whose schema is `true` or `false`, clients refuse the whole list of tools. */
const spelledOut = (schema: unknown): unknown => (schema === true ? {} : schema === false ? { not: {} } : schema);

/** A schema as it must read at a place within another. */
function placed(schema: unknown, pointer: string): unknown {
  if (Array.isArray(schema)) return schema.map((one) => placed(one, pointer));
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(([keyword]) => !DROPPED.includes(keyword));
  return mapValues(Object.fromEntries(kept), (value, keyword) => {
    if (keyword === '$ref') return String(value).replace(/^#(?=\/|$)/, pointer);
    if (HOLD_DATA.includes(keyword)) return value;
    // Clients that know only draft 7 would hold the first items to it too.
    if (keyword === 'items' && 'prefixItems' in schema) return {};
    const isByName = HOLD_NAMES.includes(keyword) && isObject(value);
    return isByName ? mapValues(value, (one) => placed(spelledOut(one), pointer)) : placed(value, pointer);
  });
}

const isDraft07 = ({ $schema }: JsonSchema): boolean => String($schema).includes('draft-07');

const distinct = <T>(values: T[]): T[] => [...new Map(values.map((one) => [JSON.stringify(one), one])).values()];

/** Whether a reference leans on an `$id`, which cannot come along. */
const refersById = (schema: JsonSchema): boolean => /"\$ref":"[^#]/.test(JSON.stringify(schema));

/**
 * Gives `around` the schema of a field that meets any of those declared. It says nothing of the field where one is not
 * declared, or they cannot stand in one schema.
 */
export function withField(
  field: string,
  declared: (JsonSchema | undefined)[],
  around: (schema: JsonSchema) => JsonSchema,
): JsonSchema {
  const all = distinct(declared);
  const known = all.filter((one): one is JsonSchema => one !== undefined && !refersById(one));
  const [first, second] = known;
  if (!first || known.length < all.length || new Set(known.map(isDraft07)).size > 1) return around({});
  const pointer = `#/properties/${field}`;
  const schema = second
    ? { anyOf: known.map((one, nth) => placed(one, `${pointer}/anyOf/${nth}`)) }
    : (placed(first, pointer) as JsonSchema);
  return { ...(isDraft07(first) && { $schema: DRAFT_07 }), ...around(schema) };
}

/** The schema of arguments that are the input's own fields, if every agent takes the same plain object. */
export function asFields(declared: (JsonSchema | undefined)[]): JsonSchema | undefined {
  const [only, ...others] = distinct(declared);
  if (only?.type !== 'object' || others.length > 0) return undefined;
  const { properties = {} } = only;
  const isPlain = Object.keys(only).every((keyword) => OF_PLAIN_OBJECT.test(keyword));
  if (!isPlain || !isObject(properties) || KEY in properties) return undefined;
  const schema = placed(only, '#') as JsonSchema & { properties?: object };
  return {
    ...(isDraft07(only) && { $schema: DRAFT_07 }),
    ...schema,
    properties: { ...schema.properties, [KEY]: keySchema },
  };
}

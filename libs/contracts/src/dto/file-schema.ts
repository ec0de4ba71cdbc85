import type { JsonSchema } from '../directory/directory.js';
import { RatesDto } from './channels.js';
import { fieldsOf, type Dto } from './declared.js';
import { PolicyFileDto } from './policy.js';
import { QuotasDto } from './quotas.js';
import { TeamFileDto } from './team.js';

/** The JSON Schema of one document of a team file. */
export function teamFileSchema(): JsonSchema {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A Handbrain team file',
    description: 'One team, all rates, the policy, or all quotas.',
    type: 'object',
    properties: Object.fromEntries(
      [TeamFileDto, RatesDto, PolicyFileDto, QuotasDto].flatMap((dto) => Object.entries(schemaOf(dto).properties)),
    ),
    additionalProperties: false,
    oneOf: ['team', 'rates', 'policy', 'quotas'].map((key) => ({ required: [key] })),
    dependencies: { transport: ['team'] },
  };
}

export function schemaOf(dto: Dto<object>): JsonSchema & { properties: JsonSchema } {
  const fields = [...fieldsOf(dto)].map(([name, kind]) => [name, kind?.schema as JsonSchema] as const);
  const required = fields.flatMap(([name, schema]) => (schema.required === false ? [] : name));
  const properties = Object.fromEntries(fields.map(([name, schema]) => [name, fromOpenApi(schema)]));
  return { type: 'object', properties, ...(required.length > 0 && { required }), additionalProperties: false };
}

/** A kind describes itself in the dialect of Nest's `ApiProperty`. */
function fromOpenApi({ type, isArray, nullable, example, required, description, ...rest }: JsonSchema): JsonSchema {
  const notes = {
    ...(description !== undefined && { description }),
    ...(example !== undefined && { examples: [example] }),
  };
  // In a team file, only a value that may be any JSON is nullable.
  if (nullable) return notes;
  if (isArray) return { ...notes, type: 'array', items: fromOpenApi({ type, ...rest }) };
  if (Array.isArray(type)) return { ...notes, type: 'array', ...rest, items: fromOpenApi({ type: type[0] }) };
  if (type === 'array') return { ...notes, type, ...rest, items: fromOpenApi(rest.items as JsonSchema) };
  if (typeof type !== 'function') return { ...notes, ...(type !== undefined && { type }), ...rest };
  const isPrimitive = type === String || type === Number || type === Boolean;
  return { ...notes, ...(isPrimitive ? { type: type.name.toLowerCase() } : schemaOf(type as Dto<object>)), ...rest };
}

import { Ajv } from 'ajv';

interface Schema {
  properties?: Record<string, Schema>;
  description?: string;
  [keyword: string]: unknown;
}

export type Content = Record<string, { schema?: { $ref?: string } }>;

interface Operation {
  summary?: string;
  security?: object[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

export interface Document {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

/** Each operation under a name such as `GET /v1/tasks/{id}`. */
export function routesOf({ paths }: Document): Map<string, Operation> {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation] as const),
  );
  return new Map(routes);
}

/** From OpenAPI 3.0 to JSON Schema, closed so that a field which the document leaves out is a fault too. */
function asJsonSchema(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const { nullable, ...schema } = value as Schema;
  const closed = schema.properties ? { additionalProperties: false, ...schema } : schema;
  return nullable ? { anyOf: [closed, { type: 'null' }] } : closed;
}

/** Returns a function that says where a value first departs from a schema of the document, if it does. */
export function checkerOf({ components }: Document): (ref: string, value: unknown) => string | undefined {
  const converted = JSON.parse(JSON.stringify({ components }), asJsonSchema) as Schema;
  const ajv = new Ajv({ strict: false, validateFormats: false, code: { optimize: false } }).addSchema(
    converted,
    'document',
  );
  return (ref, value) => (ajv.validate(`document${ref}`, value) ? undefined : JSON.stringify(ajv.errors?.[0]));
}

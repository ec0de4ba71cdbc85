import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonSchema } from '#contracts';
import { checkerFor, toJsonSchema } from '#contracts/schemas';
import type { Schema } from '#sdk';

export interface Compiled {
  /** For the directory and for people. Not every Standard Schema has one. */
  json?: JsonSchema;
  /** Returns the value as the schema gives it back, or throws what is wrong with it. */
  parse: (value: unknown) => unknown;
}

export class SchemaViolation extends Error {
  override readonly name = 'SchemaViolation';
  /** A second try gets the same input, but may give another result. */
  readonly retryable: boolean;

  constructor(
    readonly what: What,
    fault: string,
  ) {
    super(`The ${what} does not meet its schema: ${fault}`);
    this.retryable = what === 'result';
  }
}

type What = 'input' | 'result' | 'answer';

export function compile(schema: Schema | undefined, what: What): Compiled {
  if (schema === undefined) return { parse: (value) => value };
  if ('~standard' in schema) return standard((schema as StandardSchemaV1)['~standard'], what);
  const json = toJsonSchema(schema);
  const check = checkerFor(json);
  return {
    json,
    parse(value) {
      const fault = check(value, what);
      if (fault) throw new SchemaViolation(what, fault);
      return value;
    },
  };
}

function standard(schema: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>, what: What): Compiled {
  const parse = async (value: unknown): Promise<unknown> => {
    const checked = await schema.validate(value);
    if (!checked.issues) return checked.value;
    const faults = checked.issues.slice(0, 5).map(({ path = [], message }) => {
      const keys = path.map((part) => String(typeof part === 'object' ? part.key : part));
      return `${[what, ...keys].join('/')}: ${message}`;
    });
    throw new SchemaViolation(what, faults.join('; '));
  };
  try {
    const json = schema.jsonSchema?.[what === 'result' ? 'output' : 'input']({ target: 'draft-2020-12' });
    // The runtime will compile it, and not every JavaScript pattern is one of JSON Schema.
    if (json) checkerFor(json);
    return { parse, json };
  } catch {
    // It says something that JSON Schema cannot, and is enforced all the same.
    return { parse };
  }
}

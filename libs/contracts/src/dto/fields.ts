import { applyDecorators } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { IsArray, IsBoolean, IsIn, IsInt, IsNumber, IsOptional, IsString } from 'class-validator';
import { Length, Matches, Max, Min, ValidateBy } from 'class-validator';
import { parseDuration } from '../duration.js';
import type { JsonSchema } from '../directory.js';
import { assertFits, IDENTIFIER, IDENTIFIER_RULE, MAX_NAME_LENGTH, MAX_SCHEMA_BYTES } from '../limits.js';
import { checkerFor, toJsonSchema } from '../schemas/index.js';
import { Nested, type Dto } from './check.js';

/** A kind of value: how it is checked, and how OpenAPI describes it. One source keeps the two in step. */
export interface Kind {
  schema: object;
  checks: PropertyDecorator[];
}

export function Required(kind: Kind, description: string): PropertyDecorator {
  return applyDecorators(ApiProperty({ ...kind.schema, description }), ...kind.checks);
}

export function Optional(kind: Kind, description: string): PropertyDecorator {
  return applyDecorators(IsOptional(), Required({ ...kind, schema: { ...kind.schema, required: false } }, description));
}

export const text = (max: number, min = 1): Kind => ({
  schema: { type: String, minLength: min, maxLength: max },
  checks: [IsString(), Length(min, max)],
});

export const name: Kind = text(MAX_NAME_LENGTH);

export const names: Kind = {
  schema: { type: [String] },
  checks: [IsArray(), IsString({ each: true }), Length(1, MAX_NAME_LENGTH, { each: true })],
};

export const identifier: Kind = {
  schema: { type: String, maxLength: 64 },
  checks: [Matches(IDENTIFIER, { message: `$property ${IDENTIFIER_RULE}` })],
};

export const identifiers: Kind = {
  schema: { type: [String] },
  checks: [IsArray(), Matches(IDENTIFIER, { each: true, message: `each of $property ${IDENTIFIER_RULE}` })],
};

export const integer = (minimum: number, maximum: number): Kind => ({
  schema: { type: 'integer', minimum, maximum },
  checks: [IsInt(), Min(minimum), Max(maximum)],
});

export const number = (minimum: number, maximum: number): Kind => ({
  schema: { type: Number, minimum, maximum },
  checks: [IsNumber(), Min(minimum), Max(maximum)],
});

export const flag: Kind = { schema: { type: Boolean }, checks: [IsBoolean()] };

/** A kind whose check is a function that throws what is wrong. */
export function checkedBy(schema: object, assert: (value: never) => unknown): Kind {
  const faultOf = (value: unknown): string | undefined => {
    try {
      assert(value as never);
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  };
  const validator = {
    validate: (value: unknown) => faultOf(value) === undefined,
    defaultMessage: (args?: { value: unknown }) => `$property: ${faultOf(args?.value) ?? ''}`,
  };
  return { schema, checks: [ValidateBy({ name: 'checkedBy', validator })] };
}

export const duration: Kind = checkedBy({ type: String, example: '2h' }, (text: string) => {
  if (parseDuration(text) === 0) throw new Error('it must be longer than nothing');
});

export const jsonSchema: Kind = checkedBy({ type: 'object', additionalProperties: true }, (schema: JsonSchema) => {
  if (typeof schema !== 'object' || Array.isArray(schema)) throw new Error('it must be an object');
  assertFits(schema, 'it', MAX_SCHEMA_BYTES);
  checkerFor(toJsonSchema(schema));
});

export const oneOf = (values: readonly string[]): Kind => ({
  schema: { type: String, enum: values },
  checks: [IsIn(values)],
});

export const someOf = (values: readonly string[]): Kind => ({
  schema: { type: String, enum: values, isArray: true },
  checks: [IsArray(), IsIn(values, { each: true })],
});

const ANY_JSON = {
  nullable: true,
  anyOf: [
    { type: 'object' },
    { type: 'array', items: {} },
    { type: 'string' },
    { type: 'number' },
    { type: 'boolean' },
  ],
};

export const json: Kind = { schema: ANY_JSON, checks: [] };

export const list: Kind = { schema: { type: 'array', items: ANY_JSON }, checks: [IsArray()] };

export const nested = (dto: Dto<object>): Kind => ({ schema: { type: dto }, checks: [Nested(dto)] });

export const listOf = (dto: Dto<object>): Kind => ({ schema: { type: [dto] }, checks: [IsArray(), Nested([dto])] });

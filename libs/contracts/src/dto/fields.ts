import { applyDecorators } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { ArrayMaxSize, IsArray, IsBoolean, IsIn, IsInt, IsNumber, IsOptional, IsString } from 'class-validator';
import { Length, Matches, Max, Min, ValidateBy, type ValidationArguments } from 'class-validator';
import { parseDuration } from '../common/duration.js';
import type { JsonSchema } from '../directory/directory.js';
import { nearestHint, quoted } from '../common/faults.js';
import {
  assertFits,
  IDENTIFIER,
  IDENTIFIER_RULE,
  MAX_NAME_LENGTH,
  MAX_NAMES,
  MAX_SCHEMA_BYTES,
} from '../common/limits.js';
import { checkerFor, toJsonSchema } from '../schemas/index.js';
import { Declared, type Dto, type Kind } from './declared.js';
import { asDuration, asFlag, asInteger, asListOf, asNumber, asText, asWord } from './spellings.js';

export type { Kind };

export function Required(kind: Kind, description: string): PropertyDecorator {
  const schema = { ...kind.schema, description };
  return applyDecorators(ApiProperty(schema), Declared({ ...kind, schema }), ...kind.checks);
}

export function Optional(kind: Kind, description: string): PropertyDecorator {
  return applyDecorators(IsOptional(), Required({ ...kind, schema: { ...kind.schema, required: false } }, description));
}

export const text = (max: number, min = 1): Kind => ({
  schema: { type: String, minLength: min, maxLength: max },
  checks: [IsString(), Length(min, max)],
  respell: asText,
});

export const name: Kind = text(MAX_NAME_LENGTH);

export const names: Kind = {
  schema: { type: [String], maxItems: MAX_NAMES },
  checks: [IsArray(), ArrayMaxSize(MAX_NAMES), IsString({ each: true }), Length(1, MAX_NAME_LENGTH, { each: true })],
  respell: asListOf(asText),
};

const isIdentifier = (value: unknown): boolean => typeof value === 'string' && IDENTIFIER.test(value);

const firstUnfit = ({ value }: ValidationArguments, fits: (item: unknown) => boolean): unknown =>
  [value].flat().find((item) => !fits(item));

export const identifier: Kind = {
  schema: { type: String, maxLength: 64 },
  checks: [Matches(IDENTIFIER, { message: ({ value }) => `$property ${IDENTIFIER_RULE}, not ${quoted(value)}` })],
  respell: asText,
};

export const identifiers: Kind = {
  schema: { type: [String], maxItems: MAX_NAMES },
  checks: [
    IsArray(),
    ArrayMaxSize(MAX_NAMES),
    Matches(IDENTIFIER, {
      each: true,
      message: (args) => `each of $property ${IDENTIFIER_RULE}, not ${quoted(firstUnfit(args, isIdentifier))}`,
    }),
  ],
  isItem: isIdentifier,
  respell: asListOf(asText),
};

export const integer = (minimum: number, maximum: number): Kind => ({
  schema: { type: 'integer', minimum, maximum },
  checks: [IsInt(), Min(minimum), Max(maximum)],
  respell: asInteger,
});

export const number = (minimum: number, maximum: number): Kind => ({
  schema: { type: Number, minimum, maximum },
  checks: [IsNumber(), Min(minimum), Max(maximum)],
  respell: asNumber,
});

export const flag: Kind = { schema: { type: Boolean }, checks: [IsBoolean()], respell: asFlag };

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

export const duration: Kind = {
  ...checkedBy({ type: String, example: '2h', pattern: '^[0-9].*[A-Za-z]$' }, (text: string) => {
    if (parseDuration(text) === 0) throw new Error('it must be longer than nothing');
  }),
  respell: asDuration,
};

export const jsonSchema: Kind = checkedBy({ type: 'object', additionalProperties: true }, (schema: JsonSchema) => {
  if (typeof schema !== 'object' || Array.isArray(schema)) throw new Error('it must be an object');
  assertFits(schema, 'it', MAX_SCHEMA_BYTES);
  checkerFor(toJsonSchema(schema));
});

function noneOf(values: readonly string[], value: unknown): string {
  const hint = typeof value === 'string' && values.length > 1 ? nearestHint(value, values) : '';
  return `must be one of the following values: ${values.join(', ')}, not ${quoted(value)}${hint}`;
}

export const oneOf = (values: readonly string[]): Kind => ({
  schema: { type: String, enum: values },
  checks: [IsIn(values, { message: ({ value }) => `$property ${noneOf(values, value)}` })],
  respell: asWord(values),
});

export function someOf(values: readonly string[]): Kind {
  const isItem = (item: unknown): boolean => values.includes(item as string);
  const message = (args: ValidationArguments): string =>
    `each of $property ${noneOf(values, firstUnfit(args, isItem))}`;
  return {
    schema: { type: String, enum: values, isArray: true },
    checks: [IsArray(), IsIn(values, { each: true, message })],
    isItem,
    respell: asListOf(asWord(values)),
  };
}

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

export const nested = (dto: Dto<object>): Kind => ({ schema: { type: dto }, checks: [], nested: dto });

export const listOf = (dto: Dto<object>): Kind => ({ schema: { type: [dto] }, checks: [IsArray()], nested: [dto] });

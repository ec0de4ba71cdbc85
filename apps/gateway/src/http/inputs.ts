import { applyDecorators, Body, createParamDecorator, Query } from '@nestjs/common';
import { ApiHeader, ApiSchema } from '@nestjs/swagger';
import { ValidateBy } from 'class-validator';
import type { FastifyRequest } from 'fastify';
import { assertFits, MAX_NAME_LENGTH, Refusal } from '#contracts';
import { check, type Dto, type field } from '#contracts/dto';

// Each route names its DTO as a value, so no type-only import can turn its validation off.

export function CheckedBody(dto: Dto<object>, limit?: number): ParameterDecorator {
  return Body({
    transform(body: unknown = {}) {
      assertFits(body, 'The body', limit);
      return check(dto, body, 'The body');
    },
  });
}

/** A body that people also keep as a file. The route reads it, with their spellings. */
export const FileBody = (): ParameterDecorator =>
  Body({
    transform(body: unknown = {}) {
      assertFits(body, 'The body');
      return body;
    },
  });

export function CheckedQuery(dto: Dto<object>): ParameterDecorator {
  return Query({ transform: (query: unknown) => check(dto, query, 'The query') });
}

/** For a route that takes no fields. */
@ApiSchema()
export class Nothing {}

/** A whole number in a query, where it is text. */
export const digits = (minimum: number, maximum: number): field.Kind => ({
  schema: { type: 'integer', minimum, maximum },
  checks: [
    ValidateBy({
      name: 'digits',
      validator: {
        validate: (text: unknown) =>
          typeof text === 'string' && /^\d+$/.test(text) && +text >= minimum && +text <= maximum,
        defaultMessage: () => `$property must be a whole number from ${minimum} to ${maximum}`,
      },
    }),
  ],
});

export function idempotencyKeyOf({ headers }: FastifyRequest): string | undefined {
  const key = headers['idempotency-key'];
  if (key === undefined || (typeof key === 'string' && key !== '' && key.length <= MAX_NAME_LENGTH)) return key;
  throw new Refusal('invalid_request', `Idempotency-Key must be 1 to ${MAX_NAME_LENGTH} characters`);
}

export const IdempotencyKey = createParamDecorator((_, context) =>
  idempotencyKeyOf(context.switchToHttp().getRequest<FastifyRequest>()),
);

export function ApiIdempotencyKey(): MethodDecorator & ClassDecorator {
  return applyDecorators(
    ApiHeader({
      name: 'Idempotency-Key',
      required: false,
      description: 'A request that repeats it has no second effect.',
    }),
  );
}

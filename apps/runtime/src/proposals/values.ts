import { z } from 'zod';
import { jsonBytes, MAX_NAME_LENGTH, MAX_VALUE_BYTES, parseDuration, Refusal, refusalOr } from '#contracts';
import type { Failure, Terms } from '#contracts';
import { check, ChildSpecDto, isObject, type Dto } from '#contracts/dto';
import { checked } from '#service';

/** One check for each field of `T`, so that a new field cannot be forgotten. */
export type Shape<T> = Record<keyof T, z.ZodType>;

export const text = (max: number = MAX_NAME_LENGTH): z.ZodString => z.string().max(max);
export const count = z.int().min(0);

export const json = (limit: number = MAX_VALUE_BYTES): z.ZodType =>
  z
    .unknown()
    .refine((value) => jsonBytes(value) <= limit, `is larger than the limit of ${limit} bytes`)
    .optional();

export const object = (limit?: number): z.ZodType => json(limit).refine(isObject, 'must be an object');

/** Gives what a check of the mesh's own makes of a value, or its refusal as a fault. */
export const checkedBy = (assert: (value: never) => unknown): z.ZodType =>
  z.unknown().transform((value, ctx) => {
    const outcome = refusalOr(() => assert(value as never));
    if (outcome instanceof Refusal) ctx.addIssue(outcome.message);
    return outcome;
  });

export const dto = (type: Dto<object>): z.ZodType => checkedBy((value) => check(type, value, 'It'));

export const duration = checkedBy((given: string) => parseDuration(given) && given);

/** Readers follow these paths, and write to where they lead. */
export const spilled = (paths: RegExp): z.ZodType => z.array(z.string().regex(paths)).max(4).optional();

export const failure = z.object({
  name: text(),
  message: text(2000),
  code: text().optional(),
  retryable: z.boolean().optional(),
  violated: z.enum(['input', 'result']).optional(),
  term: z.never().optional(),
} satisfies Shape<Failure>);

const spilling = z.object({ spilled: spilled(/^(input|goal|scope)$/), input_tokens: count.optional() });

export const terms = object().pipe(
  checkedBy(({ spilled, input_tokens, ...spec }: Terms) => ({
    ...check<Terms>(ChildSpecDto, spec, 'The task'),
    // To the check, null is a field that was left out.
    ...('input' in spec && { input: spec.input }),
    ...(spilled && checked(spilling, { spilled, input_tokens })),
  })),
);

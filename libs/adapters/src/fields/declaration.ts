import { z } from 'zod';
import { AVAILABILITIES, IDENTIFIER, IDENTIFIER_RULE, MAX_NAME_LENGTH } from '#contracts';
import { isObject } from '#contracts/dto';
import { toolsField } from '../tools/fields.js';

// The fields that agent modules and adapter files have in common.

const identifier = z.string().regex(IDENTIFIER, IDENTIFIER_RULE);

const schema = z.custom(
  (value) => isObject(value) || (typeof value === 'function' && '~standard' in value),
  'must be a Standard Schema, a JSON Schema or the shorthand { field: type }',
);

export const capabilityFields = z.strictObject({
  name: identifier,
  description: z.string().optional(),
  input_schema: schema.optional(),
  output_schema: schema.optional(),
  constraints: z
    .strictObject({
      max_input_tokens: z.int().positive().optional(),
      supported_languages: z.array(z.string()).optional(),
      avg_latency_ms: z.number().nonnegative().optional(),
    })
    .optional(),
  current_load: z.number().min(0).max(1).optional(),
  availability: z.enum(AVAILABILITIES).optional(),
});

export const agentFields = z.strictObject({
  agent_id: identifier,
  version: z.preprocess((value) => (typeof value === 'number' ? String(value) : value), identifier).optional(),
  model: z.string().min(1).max(MAX_NAME_LENGTH).optional(),
  max_concurrency: z.int().positive().optional(),
  tools: toolsField,
});

export function capabilityList<T extends { name: string }>(capability: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(capability)
    .min(1, 'must list at least one capability')
    .superRefine((list, ctx) => {
      for (const [i, { name }] of list.entries()) {
        if (list.findIndex((other) => other.name === name) === i) continue;
        ctx.addIssue({ code: 'custom', path: [i, 'name'], message: `"${name}" is declared twice` });
      }
    });
}

export interface Findings {
  /** Each says which field is wrong, and how. */
  faults: string[];
  /** The paths of the fields that mean nothing. */
  unknown: string[];
}

export function inspect(shape: z.ZodType, value: unknown): Findings {
  const { error } = shape.safeParse(value, { error: ({ input }) => (input === undefined ? 'is missing' : undefined) });
  const findings: Findings = { faults: [], unknown: [] };
  for (const issue of error?.issues ?? []) {
    if (issue.code === 'unrecognized_keys') {
      findings.unknown.push(...issue.keys.map((key) => z.core.toDotPath([...issue.path, key])));
    } else {
      findings.faults.push([z.core.toDotPath(issue.path), issue.message].filter(Boolean).join(': '));
    }
  }
  return findings;
}

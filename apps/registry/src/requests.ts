import { z } from 'zod';
import { AVAILABILITIES, IDENTIFIER, IDENTIFIER_RULE, isTaskId, MAX_AGENTS, MAX_NAME_LENGTH } from '#contracts';

// Every tenant's routing reads the directory, so nothing gets into it in another shape.

const identifier = z.string().regex(IDENTIFIER, IDENTIFIER_RULE);
const schema = z.record(z.string(), z.unknown()).optional();

const capability = z.object({
  name: identifier,
  description: z.string().optional(),
  input_schema: schema,
  output_schema: schema,
  constraints: z
    .object({
      max_input_tokens: z.number().optional(),
      supported_languages: z.array(z.string()).optional(),
      avg_latency_ms: z.number().optional(),
    })
    .optional(),
  current_load: z.number().min(0).max(1).optional(),
  availability: z.enum(AVAILABILITIES).optional(),
  evaluates: z.literal(true).optional(),
  checks_input: z.literal(true).optional(),
});

const declaration = z.object({
  agent_id: identifier,
  version: identifier,
  model: z.string().max(MAX_NAME_LENGTH).optional(),
  capabilities: z.array(capability),
});

export const registration = z.object({
  environment: identifier,
  agents: z.array(z.object({ declaration, slots: z.int().positive(), busy: z.int().nonnegative() })).max(MAX_AGENTS),
  leaving: z.literal(true).optional(),
});

/** A result, in its envelope. */
export const posting = z.looseObject({
  data: z.looseObject({ type: z.literal('end'), task_id: z.string().refine(isTaskId, "must be a task's id") }),
});

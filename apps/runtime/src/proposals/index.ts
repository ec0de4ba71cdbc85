import { z } from 'zod';
import {
  DECISIONS,
  isDeeper,
  jsonBytes,
  MAX_DEPTH,
  MAX_HANDLE_BYTES,
  MAX_VALUE_BYTES,
  OBJECTION_CODES,
  tooDeep,
  type CanceledCommand,
} from '#contracts';
import type { ClaimCommand, EndCommand, ReportCommand, RespondCommand, WorkerCommand } from '#contracts';
import { checked } from '#service';
import { call } from './calls.js';
import { count, failure, json, spilled, terms, text, type Shape } from './values.js';

// A worker can only propose. The SDK keeps to these limits and tells the handler, but a credential needs no SDK.

/** How far down in a command a value may start. */
const ENVELOPE_DEPTH = 8;

type Sent<Command> = Shape<Omit<Command, 'worker'>>;

const turn = { task_id: text(), turn_id: text() };
const list = z.custom(Array.isArray, 'must be a list').optional();

const progress = {
  ...turn,
  calls: z.array(call),
  output: z.object({ first: count, texts: z.array(text(MAX_VALUE_BYTES)) }).optional(),
  seen: count,
  reached: count,
};

const verdict = z.object({
  decision: z.enum(DECISIONS).exclude(['unfit']),
  code: z.enum(OBJECTION_CODES).optional(),
  reason: text(1000).optional(),
  fields: z.array(text()).max(20).optional(),
  estimate_ms: z.number().min(0).optional(),
});

const contextPackage = z
  .object({
    result: z.unknown().optional(),
    confidence: z.number().min(0).max(1).nullish(),
    key_reasoning: list,
    sources: list,
    open_questions: list,
    spilled: spilled(/^(result|(key_reasoning|sources|open_questions)\/\d+)$/),
  })
  .refine((whole) => jsonBytes(whole) <= MAX_VALUE_BYTES, `is larger than the limit of ${MAX_VALUE_BYTES} bytes`);

const ending = z.discriminatedUnion('as', [
  z.object({ as: z.enum(['suspended', 'released']) }),
  z.object({ as: z.literal('submitted'), package: contextPackage }),
  z.object({ as: z.literal('failed'), error: failure }),
]);

const cached = z.object({ run_id: text(), seen: count, tree: count.optional() }).optional();

const command = z.discriminatedUnion('type', [
  z.object({ type: z.literal('claim'), ...turn, claim_id: text(), queue: text(), cached } satisfies Sent<ClaimCommand>),
  z.object({
    type: z.literal('respond'),
    ...turn,
    verdict,
    parts: z.tuple([terms, terms]).optional(),
  } satisfies Sent<RespondCommand>),
  z.object({ type: z.literal('report'), ...progress } satisfies Sent<ReportCommand>),
  z.object({ type: z.literal('end'), ...progress, ending } satisfies Sent<EndCommand>),
  z.object({
    type: z.literal('canceled'),
    ...turn,
    agent_id: text().min(1),
    handle: json(MAX_HANDLE_BYTES),
  } satisfies Sent<CanceledCommand>),
]);

/** The command as the rules expect it, without any field that they do not know. Otherwise all of it is refused. */
export function proposalOf(worker: string, sent: unknown): WorkerCommand {
  if (isDeeper(sent, MAX_DEPTH + ENVELOPE_DEPTH)) throw tooDeep('A value in the command');
  return { ...checked(command, sent), worker } as WorkerCommand;
}

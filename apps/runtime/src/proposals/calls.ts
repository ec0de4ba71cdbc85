import { z } from 'zod';
import { assertMediaType, MAX_HANDLE_BYTES, MAX_WAITS, parseDuration, type Call, type CallOf } from '#contracts';
import { MAX_ARTIFACT_BYTES, MAX_COST, MAX_HISTORY, MAX_MEMORY_TEXT, MAX_MESSAGE_BYTES } from '#contracts';
import { MAX_PERMISSION_LENGTH, MAX_REASON_LENGTH, MAX_SCHEMA_BYTES } from '#contracts';
import { AcceptanceDto, AgentQueryDto, check, CriteriaDto, MemoryProposalDto } from '#contracts/dto';
import { checkedBy, count, dto, duration, failure, json, object, spilled, terms, text, type Shape } from './values.js';

/** The SDK adds a digest or a permission to some names. */
const name = text(1024);
const nth = count;
const cost = z.number().min(0).max(MAX_COST);
const millis = count.max(parseDuration('100y'));
const permission = text(MAX_PERMISSION_LENGTH);
const reason = text(MAX_REASON_LENGTH);
const addressing = { to: name.optional(), expires_in: duration.optional() };
/** The runtime fills it in. */
const absent = z.never().optional();

const artifact = z.object({
  ref: text(),
  media_type: checkedBy((type: string) => {
    assertMediaType(type);
    return type;
  }),
  size: count.max(MAX_ARTIFACT_BYTES),
  digest: text(),
});

const FIELDS: { [Kind in Call['kind']]: Shape<Omit<CallOf<Kind>, 'kind' | 'name'>> } = {
  step: {
    value: json(),
    spilled: spilled(/^value$/),
    error: failure.optional(),
    settled: cost.optional(),
    reserved: nth.optional(),
    holds: json(MAX_HANDLE_BYTES),
    releases: z.array(name).max(MAX_WAITS).optional(),
  },
  reserve: { nth, cost, permission: permission.optional() },
  delegate: { task: terms, digest: text(), supplies: z.literal(true).optional() },
  rework: {
    nth,
    reason,
    acceptance: dto(AcceptanceDto).optional(),
    deliverables: json()
      .pipe(checkedBy((deliverables) => check(CriteriaDto, { deliverables }, 'It').deliverables))
      .optional(),
  },
  supply: { nth, task_id: text(), value: json() },
  accept: { nth },
  ask: {
    nth: nth.optional(),
    // With what was wrong with the last answer.
    question: text(MAX_REASON_LENGTH + 1000),
    schema: object(MAX_SCHEMA_BYTES).optional(),
    about: json(MAX_MESSAGE_BYTES),
    default: json(MAX_MESSAGE_BYTES),
    ...addressing,
  },
  authorize: { permission, reason: reason.optional(), ...addressing },
  send: { to: text(), value: json(MAX_MESSAGE_BYTES) },
  receive: { millis: millis.optional() },
  hand_over: { to: text(), note: reason.optional() },
  sleep: { millis },
  artifact: { as: text(), value: artifact.optional(), error: failure.optional() },
  confirm: { value: json() },
  propose: { proposal: dto(MemoryProposalDto) },
  get: { nth },
  set: { nth, value: json() },
  discover: { nth, query: dto(AgentQueryDto) },
  facts: { nth, after: count },
  log: { nth, after: count },
  use: { nth: z.int() },
  permitted: { nth, permissions: json().pipe(z.array(permission)) },
  locate: { nth, version: count.optional() },
  history: { nth, limit: count.min(1).max(MAX_HISTORY), value: absent, spilled: absent },
  recall: { nth, query: text(MAX_MEMORY_TEXT), limit: count.max(100), value: absent },
};

const kinds = Object.entries(FIELDS).map(([kind, fields]) => z.object({ kind: z.literal(kind), name, ...fields }));

export const call = z.discriminatedUnion('kind', kinds as z.ZodObject[] as [z.ZodObject, ...z.ZodObject[]]);

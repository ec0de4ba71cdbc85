import type { TermName } from '../access/permissions.js';
import type { ChildSpec } from '../tasks/task.js';

/** An agent's answer to an offer. */
export type OfferAnswer =
  | { decision: 'accept'; estimate_ms?: number }
  | { decision: 'decline'; reason: string }
  /** The delegator is asked for these fields of the input, and the offer is made again. */
  | { decision: 'needs_input'; fields: string[]; reason?: string }
  /** The agent does `input`, and `rest` becomes a second task. But for its input, it inherits what it leaves out. */
  | {
      decision: 'partial';
      input: unknown;
      rest: Omit<ChildSpec, 'depends_on' | 'review' | 'reviewer' | 'team'>;
      reason?: string;
    };

/** The four answers; no answer in time; and no offer, as the task is outside what the agent declares. */
export const DECISIONS = ['accept', 'decline', 'needs_input', 'partial', 'timeout', 'unfit'] as const;

/** Why an agent did not take a task. */
export const OBJECTION_CODES = [
  'max_input_tokens',
  'supported_languages',
  'input_schema',
  'availability',
  'reviewer',
  'not_permitted',
  'declined',
  'needs_input',
  'evaluate_failed',
  'timeout',
  'worker_lost',
] as const;

export interface Objection {
  code: (typeof OBJECTION_CODES)[number];
  reason: string;
  /** With `max_input_tokens`: what the agent takes, and what the input is estimated at. */
  limit?: number;
  actual?: number;
  /** With `not_permitted`: the term that refused. */
  term?: TermName;
}

/** What came of putting a task to one agent. */
export interface Verdict extends Partial<Objection> {
  decision: (typeof DECISIONS)[number];
  fields?: string[];
  estimate_ms?: number;
}

export interface NegotiationRecord extends Verdict {
  agent_id: string;
  agent_version: string;
  capability: string;
  at: number;
}

export interface Negotiation extends Omit<NegotiationRecord, 'at' | 'reason'> {
  reason: string | null;
  timestamp: string;
}

/** Whether it ends the agent's part in the task, or would if it came often enough. */
export const isRefusal = ({ decision }: Verdict): boolean => ['decline', 'timeout', 'unfit'].includes(decision);

const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The input with the fields that were asked for. Input that has no fields becomes one. */
export function withSupplied(input: unknown, supplied: object | undefined): unknown {
  if (!supplied) return input;
  if (input === null || input === undefined || isObject(input)) return { ...input, ...supplied };
  return { [typeof input === 'string' ? 'text' : 'value']: input, ...supplied };
}

/** Reads an answer as the fields that were asked for. One field may be given bare, if its value is no object. */
export function suppliedIn(answer: unknown, fields: string[]): object | undefined {
  if (isObject(answer)) return fields.every((field) => Object.hasOwn(answer, field)) ? answer : undefined;
  const [only, second] = fields;
  return only !== undefined && second === undefined && answer !== undefined ? { [only]: answer } : undefined;
}

import { withoutSecrets } from './secrets.js';

/** Every stable error code, with its HTTP status. */
export const REFUSAL_STATUS = {
  invalid_request: 400,
  malformed_json: 400,
  unauthorized: 401,
  forbidden: 403,
  not_permitted: 403,
  not_found: 404,
  artifact_missing: 404,
  forbidden_move: 409,
  stale_claim: 409,
  too_large: 413,
  idempotency_conflict: 422,
  invalid_answer: 422,
  not_a_member: 422,
  unknown_agent: 422,
  unknown_capability: 422,
  unknown_team: 422,
  busy: 429,
  channel_full: 429,
  quota_exceeded: 429,
  artifact_damaged: 500,
  internal: 500,
  unavailable: 503,
} as const;

export type RefusalCode = keyof typeof REFUSAL_STATUS;

/** A message may quote what was sent, which can be megabytes. */
const MAX_MESSAGE_LENGTH = 8000;

/** An expected "no". Only after `unavailable` or `internal` may the request still have had its effect. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: RefusalCode,
    message: string,
    /** Milliseconds until the same request may succeed, where that is known. */
    readonly wait?: number,
  ) {
    const safe = withoutSecrets(message);
    super(safe.length > MAX_MESSAGE_LENGTH ? `${safe.slice(0, MAX_MESSAGE_LENGTH)}…` : safe);
  }

  /** Whether the same request may succeed later. */
  get temporary(): boolean {
    return this.code === 'unavailable' || this.code === 'busy';
  }
}

/** Gives what a check refuses with, where that is an outcome and not an error. */
export function refusalOr<T>(check: () => T): T | Refusal {
  try {
    return check();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** An RFC 9457 problem, as the gateway sends it. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  code: RefusalCode;
  detail: string;
}

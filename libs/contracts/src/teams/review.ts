import type { JsonSchema } from '../directory/directory.js';

export interface Acceptance {
  /** What `result` must meet: JSON Schema, or the shorthand. */
  schema?: JsonSchema;
  /** A result that states no confidence does not meet it. */
  min_confidence?: number;
  no_open_questions?: boolean;
}

/** What a result must be before anyone may accept it. */
export interface Criteria {
  acceptance?: Acceptance;
  /** Each is a field of the result, an artifact, or an accepted child's name or deliverable. */
  deliverables?: string[];
}

/** What the rules found of one version of a result. */
export interface Inspection {
  /** The acceptance criteria that it misses. */
  faults: string[];
  /** The deliverables that it covers. */
  covered: string[];
}

/** A result that was spilled, read back for the rules. */
export type Fetched = { result: unknown } | { error: string };

/** As a reviewer, it stands for whoever the inbox addresses reviews to. */
export const PERSON = 'person';
/** Before a reviewer's name, it makes that a user's. */
export const USER = 'user:';
/** The capability that a reviewing agent is asked for. */
export const REVIEW = 'review';

/** What a reviewing agent returns as its result. */
export type Judgement = { decision: 'accept'; reason?: string } | { decision: 'rework'; reason: string };

/** What was said of one version of a result. */
export interface Review {
  version: number;
  /** `stale`: something that it rested on was reworked. */
  decision: Judgement['decision'] | 'stale';
  /** A task's id, an agent, `user:NAME`, or the rule that decided: `criteria`, `majority`, `expiry` or `runtime`. */
  by: string;
  reason?: string;
  timestamp: string;
}

/** One version of a task's criteria. The first is listed only once there is a second. */
export interface Revision extends Criteria {
  version: number;
  by: string;
  timestamp: string;
}

import { ACT_OUTCOMES, MAX_NAME_LENGTH, parseDuration, quoted, refusalOr, USER, type AuditFilter } from '#contracts';
import { field, Optional } from '#contracts/dto';
import { digits } from '../http/inputs.js';

/** A time without a zone would be a guess. A date alone is one in UTC. */
const TIME = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/;

export function momentOf(text: string): number {
  const ago = refusalOr(() => parseDuration(text));
  const moment = typeof ago === 'number' ? Date.now() - ago : TIME.test(text) ? Date.parse(text) : NaN;
  if (!Number.isNaN(moment)) return Math.max(0, moment);
  throw new Error(`${quoted(text)} is neither a duration such as 2h, nor a time such as 2030-01-31T12:00:00Z`);
}

export const actorNamed = (name?: string): string | undefined =>
  name === undefined || /^(user|agent|team):/.test(name) ? name : USER + name;

const moment = field.checkedBy({ type: String }, momentOf);
const prefixed = field.text(2 * MAX_NAME_LENGTH);

export class AuditTrailQuery implements AuditFilter {
  @Optional(prefixed, 'Only acts of `user:NAME`, `agent:NAME` or `team:NAME`. A bare name is a user.')
  actor?: string;

  @Optional(prefixed, 'Only what agents did for this user.')
  on_behalf_of?: string;

  @Optional(field.name, 'Only this action, such as `token.issue`, or all of a kind, such as `token`.')
  action?: string;

  @Optional(prefixed, "Only acts on this. A root's id stands for its whole tree.")
  target?: string;

  @Optional(field.oneOf(ACT_OUTCOMES), 'Only acts with this outcome.')
  outcome?: AuditFilter['outcome'];

  @Optional(moment, 'Only acts from this time on. A duration counts back from now.')
  since?: string;

  @Optional(moment, 'Only acts up to this time. A duration counts back from now.')
  until?: string;

  @Optional(digits(1, 500), 'The most acts on a page. The default is 50.')
  limit?: string;

  @Optional(field.name, 'The `next_cursor` of the page before.')
  cursor?: string;
}

import { randomInt } from 'node:crypto';
import { sortable, timeOf } from '../stored/indexes.js';
import { withoutSecrets } from '../common/secrets.js';
import type { Page } from '../tasks/task.js';
import { isoTime } from '../tasks/views.js';

/** `unknown`: the mesh failed while it had the request, which may still have had its effect. */
export const ACT_OUTCOMES = ['done', 'refused', 'unknown'] as const;

/** Who did what, and on whose behalf. It holds names and ids, and never a payload. */
export interface Act {
  at: number;
  /** `user:NAME`, `agent:NAME` or, for a plan, `team:NAME`. */
  actor: string;
  /** For an agent: the owner of its tree. */
  on_behalf_of?: string;
  /** Such as `task.create`. */
  action: string;
  /** What it was done to, such as a task's id. */
  target?: string;
  outcome: (typeof ACT_OUTCOMES)[number];
  /** The permission that was used, asked for or lacking. */
  permission?: string;
  /** The code of a refusal. */
  code?: string;
  /** The actor's tenant, if that is not the one acted on. */
  actor_tenant?: string;
  /** What the target does not tell, such as whom a token is for. */
  detail?: string;
}

/** An act as it is read. */
export interface AuditEntry extends Omit<Act, 'at'> {
  id: string;
  timestamp: string;
}

export type ActFilter = Partial<Pick<Act, 'actor' | 'on_behalf_of' | 'action' | 'target' | 'outcome'>>;

export interface AuditFilter extends ActFilter {
  /** Each is a time, or a duration back from now. */
  since?: string;
  until?: string;
}

/** Part of the stored format. */
export const AUDIT_INDEX = 'audit:';

/** Part of the stored format. Each partition has this index for each tenant, of what `packAct` gives. */
export const auditIndex = (tenant: string): string => AUDIT_INDEX + tenant;

/** Part of the stored format: the order of an act's fields. The rare ones come last, and are left off. */
const FIELDS = [
  'action',
  'actor',
  'target',
  'on_behalf_of',
  'permission',
  'outcome',
  'code',
  'detail',
  'actor_tenant',
] as const;

const SERIAL_LENGTH = 5;
const SERIALS = 36 ** SERIAL_LENGTH;
/** Keeps the acts of one millisecond apart, and in order. Each process starts somewhere else. */
let serial = randomInt(SERIALS);

/** `id JSON`, where the id starts with the time. Each call gives another member, so pack an act once. */
export function packAct(act: Act): string {
  serial = (serial + 1) % SERIALS;
  const values = FIELDS.map((field) => (field === 'outcome' && act.outcome === 'done' ? undefined : act[field]));
  const given = values
    .slice(0, values.findLastIndex((value) => value !== undefined) + 1)
    .map((value) => value && withoutSecrets(value));
  return `${sortable(act.at)}${serial.toString(36).padStart(SERIAL_LENGTH, '0')} ${JSON.stringify(given)}`;
}

export function unpackAct(member: string): AuditEntry {
  const space = member.indexOf(' ');
  const values = JSON.parse(member.slice(space)) as (string | null)[];
  const fields = FIELDS.flatMap((field, nth) => (typeof values[nth] === 'string' ? [[field, values[nth]]] : []));
  const timestamp = isoTime(timeOf(member));
  return { id: member.slice(0, space), timestamp, outcome: 'done', ...Object.fromEntries(fields) } as AuditEntry;
}

/** What the gateway records. Each kind has a cap of its own, so that no flood can push out what an administrator did. */
export const ACT_KINDS = ['administration', 'changes', 'refusals'] as const;

export type ActKind = (typeof ACT_KINDS)[number];

export interface AuditTrailApi {
  /** Takes what `packAct` gave, so that it can be sent again. */
  recordAct: (request: { tenant: string; kind: ActKind; member: string }) => null;
  /** Newest first. */
  auditTrail: (request: {
    tenant: string;
    filter: ActFilter;
    since?: number;
    until?: number;
    limit: number;
    cursor?: string;
  }) => Page<AuditEntry>;
}

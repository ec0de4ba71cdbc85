/** Who did what, and on whose behalf. It holds names and ids, and never a payload. */
export interface Act {
  at: number;
  /** `user:NAME` or `agent:NAME`. */
  actor: string;
  /** For an agent: the owner of its tree. */
  on_behalf_of?: string;
  /** Such as `task.create`. */
  action: string;
  /** What it was done to, such as a task's id. */
  target?: string;
  outcome: 'done' | 'refused';
  /** The permission that was used, asked for or lacking. */
  permission?: string;
  /** The code of a refusal. */
  code?: string;
}

/** Part of the stored format. Each partition has this index for each tenant, of `time JSON`. */
export const auditIndex = (tenant: string): string => `audit:${tenant}`;

// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface AuditTrailApi {}

import { OTHERS } from './policy.js';

/** `limit` in each `per`, which is a duration. */
export interface Allowance {
  limit: number;
  per: string;
}

/** It has either `tenant` or `user`, which may be `OTHERS`. */
export interface Quota {
  tenant?: string;
  user?: string;
  /** Of new roots: `limit` at once, and then evenly. */
  rate?: Allowance;
  /** How many roots may be open. */
  active_tasks?: number;
  /** What steps may cost in each period. Periods count from 1970 in UTC. */
  cost?: Allowance;
}

/** Those that bind a user: their tenant's and their own. Each limit that a name leaves out is that of the others. */
export function quotasOver(quotas: Quota[], holders: { tenant: string; user: string }): Quota[] {
  return (['tenant', 'user'] as const).flatMap((kind) => {
    const [others, own] = [OTHERS, holders[kind]].map((name) => quotas.find((quota) => quota[kind] === name));
    return (others ?? own) ? { ...others, ...own, [kind]: holders[kind] } : [];
  });
}

/** What a decision asks of its tenant's ledger. It is entered once for each `id`, and against all `quotas` or none. */
export type Debit = { id: string; tenant: string; quotas: Quota[]; at: number } & (
  | { kind: 'open'; root_id: string }
  | { kind: 'close'; root_id: string }
  | { kind: 'reserve'; amount: number }
  /** Corrects a reservation, up or down. It is entered even if it is past the limit. */
  | { kind: 'settle'; amount: number }
);

/** Why a debit was refused. */
export interface Overdraft {
  message: string;
  limit: number;
  actual: number;
  /** Of a rate: the milliseconds until there is room. */
  wait?: number;
}

/** A quota in force, and what is used of it. */
export interface QuotaUsage extends Quota {
  used: { active_tasks?: number; cost?: number };
  /** When the period of `cost` ends. */
  resets_at?: string;
}

export interface QuotasApi {
  /** Replaces all that the tenant has set. Only the operator's tenant sets quotas of tenants. */
  putQuotas: (request: { tenant: string; quotas: Quota[] }) => null;
  quotas: (request: { tenant: string }) => Quota[];
  quotaUsage: (request: { tenant: string; user: string }) => QuotaUsage[];
  debit: (request: Debit[]) => (Overdraft | null)[];
}

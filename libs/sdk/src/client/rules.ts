import type { Page, PageQuery, Policy, PolicyVersion, Quota, QuotaUsage } from '#contracts';
import { get, put } from './calls.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';

export interface RulesClient {
  /** The tenant's latest policy, or the version named. */
  policy: (version?: number) => Promise<PolicyVersion>;
  /** Newest first. */
  policyVersions: (query?: PageQuery) => Promise<Page<Omit<PolicyVersion, 'policy'>>>;
  /** Makes a new version, unless it equals the latest. Runs that have started keep theirs. */
  putPolicy: (file: { policy: Policy }) => Promise<PolicyVersion>;
  /** Those that the tenant has set. */
  quotas: () => Promise<{ quotas: Quota[] }>;
  /** Replaces all that the tenant has set. */
  putQuotas: (file: { quotas: Quota[] }) => Promise<{ quotas: Quota[] }>;
  /** The quotas that bind the caller, or the user named, with what is used of them. */
  quotaUsage: (query?: { user?: string; tenant?: string }) => Promise<Page<QuotaUsage>>;
}

export function rulesClient(gateway: Gateway): RulesClient {
  return {
    policy: (version) => request(gateway, get(version === undefined ? '/v1/policy' : `/v1/policy/versions/${version}`)),
    policyVersions: (query) => request(gateway, get('/v1/policy/versions', query)),
    putPolicy: (file) => request(gateway, put('/v1/policy', file)),
    quotas: () => request(gateway, get('/v1/quotas')),
    putQuotas: (file) => request(gateway, put('/v1/quotas', file)),
    quotaUsage: (query) => request(gateway, get('/v1/quotas/usage', query)),
  };
}

import { Injectable } from '@nestjs/common';
import { ADMIN, FORMAT, OTHERS, type In, type Quota } from '#contracts';
import { Store } from '../store.js';
import { keys } from './keys.js';

/** The quotas that each tenant has set. */
@Injectable()
export class Quotas {
  constructor(private readonly store: Store) {}

  async put({ tenant, quotas }: In<'putQuotas'>): Promise<void> {
    await this.store.redis.hset(keys.quotas, tenant, JSON.stringify({ format: FORMAT, tenant, quotas }));
  }

  async bySetter(): Promise<Map<string, Quota[]>> {
    const records = (await this.store.redis.hvals(keys.quotas)).map((json) => JSON.parse(json) as In<'putQuotas'>);
    return new Map(records.map(({ tenant, quotas }) => [tenant, quotas]));
  }
}

/** A tenant is bound by what the operator has set for it, and its users by what it has set itself. */
export const quotasIn = (bySetter: Map<string, Quota[]>, tenant: string): Quota[] => [
  ...(bySetter.get(ADMIN.tenant) ?? []).filter((quota) => quota.tenant === tenant || quota.tenant === OTHERS),
  ...(bySetter.get(tenant) ?? []).filter(({ user }) => user !== undefined),
];

import type { Identity } from '../tasks/ids.js';

const TENANT_SHARE = 0.9;

interface Tenant {
  taken: number;
  users: Map<string, number>;
}

/**
 * A bound that all share. A tenant may fill nine tenths of what the other tenants leave, and a user half of what the
 * tenant's other users leave of that. So a few who flood it stop short of the bound, and a newcomer still gets in.
 */
export class Room {
  private readonly tenants = new Map<string, Tenant>();
  private taken = 0;

  constructor(readonly size: number) {}

  admits({ tenant, user }: Identity): boolean {
    const { taken = 0, users } = this.tenants.get(tenant) ?? {};
    const free = TENANT_SHARE * (this.size - this.taken + taken) - taken;
    return (users?.get(user) ?? 0) < free;
  }

  /** Takes places, admitted or not, or gives them back. */
  count({ tenant: name, user }: Identity, change: number): void {
    const tenant = this.tenants.get(name) ?? { taken: 0, users: new Map<string, number>() };
    const own = (tenant.users.get(user) ?? 0) + change;
    this.taken += change;
    tenant.taken += change;
    if (own > 0) tenant.users.set(user, own);
    else tenant.users.delete(user);
    if (tenant.taken > 0) this.tenants.set(name, tenant);
    else this.tenants.delete(name);
  }
}

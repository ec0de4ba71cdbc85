import type { Bearer } from '../tasks/ids.js';

/** Whose something is, and who else takes part in it. */
export interface Ownership {
  tenant: string;
  owner: string;
  people?: string[];
}

/** Administrators and viewers see all of their tenant. */
export const seesAll = ({ role }: Bearer): boolean => role === 'admin' || role === 'viewer';

/** A user sees what they own or take part in. */
export function maySee(by: Bearer, { tenant, owner, people = [] }: Ownership): boolean {
  if (by.tenant !== tenant) return false;
  return seesAll(by) || (by.role === 'user' && (by.user === owner || people.includes(by.user)));
}

import type { Bearer } from './ids.js';

/** Whose something is, and who else takes part in it. */
export interface Ownership {
  tenant: string;
  owner: string;
  people?: string[];
}

/** Administrators and viewers see all of their tenant, and a user what they own or take part in. */
export function maySee({ tenant, user, role }: Bearer, { owner, people = [], ...of }: Ownership): boolean {
  if (tenant !== of.tenant) return false;
  return role === 'admin' || role === 'viewer' || (role === 'user' && (user === owner || people.includes(user)));
}

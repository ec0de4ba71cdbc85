import type { Me } from '#contracts';

/** All tenants share the inbox. What in it is of no known tenant belongs to the mesh, and so to the operator. */
export const concerns = ({ tenant, operator }: Me, ofTenant: string | undefined): boolean =>
  ofTenant === undefined ? operator : ofTenant === tenant;

import { Refusal, type Bearer } from '#contracts';

export type Role = Bearer['role'];

export const anyOf = (roles: readonly Role[]): string => roles.map((role) => `"${role}"`).join(' or ');

export function assertAdmitted({ roles }: { roles?: Role[] }, role: Role): void {
  if (!roles) throw new Refusal('forbidden', 'This route names no role, so it is closed');
  if (!roles.includes(role))
    throw new Refusal('forbidden', `This takes the role ${anyOf(roles)}, and the token has the role "${role}"`);
}

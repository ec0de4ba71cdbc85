import { createContext, use } from 'react';
import type { Me } from '#contracts';

export const SignedIn = createContext<Me | null>(null);

export function useMe(): Me {
  const me = use(SignedIn);
  if (!me) throw new Error('Nobody is signed in');
  return me;
}

/** Whether they read all of their tenant. */
export const seesAll = ({ role }: Me): boolean => role === 'admin' || role === 'viewer';

/** Whether they may act on what a user owns, or what is addressed to one. */
export const actsFor = ({ role, user }: Me, other: string): boolean =>
  role === 'admin' || (role === 'user' && user === other);

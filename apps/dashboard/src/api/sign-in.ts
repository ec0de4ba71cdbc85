import type { Me } from '#contracts';
import { go } from '../place.js';
import { Store } from '../store.js';
import { ApiError, request, signInFault, token } from './http.js';

/** Whether a link's code is being exchanged. */
export const redeeming = new Store(false);

export async function signIn(candidate: string): Promise<void> {
  const unknown = new Error('The mesh does not know this token. It may have expired or been revoked.');
  // No header can carry anything else.
  if (!/^[ -~]+$/.test(candidate)) throw unknown;
  const me = await request<Me>({ path: '/v1/me' }, candidate).catch((error: unknown) => {
    throw error instanceof ApiError && error.status === 401 ? unknown : error;
  });
  if (me.role === 'worker') throw new Error("This is a worker's token, which can read nothing here.");
  signInFault.set(null);
  token.set(candidate);
}

/** Signs in by the link that `handbrain up` prints, if that is the address. */
export function redeemLink(): void {
  const code = new URLSearchParams(location.hash.slice(1)).get('code');
  if (code === null || location.hash.startsWith('#/')) return;
  go('#/', { replace: true });
  redeeming.set(true);
  request<{ token: string }>({ method: 'POST', path: '/v1/sign-in', body: { code } }, null)
    .then((answer) => {
      signInFault.set(null);
      token.set(answer.token);
    })
    .catch((error: unknown) => signInFault.set((error as Error).message))
    .finally(() => redeeming.set(false));
}

export function signOut(): void {
  signInFault.set(null);
  token.set(null);
}

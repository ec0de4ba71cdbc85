import { hash } from 'node:crypto';
import type { Bearer } from './ids.js';

/** Lets a secret scanner know a token, and spares state the look-up of what cannot be one. */
export const TOKEN_PREFIX = 'hb_';

/** All that is known of a token. The token itself is never stored. */
export interface Credential extends Bearer {
  token_id: string;
  /** Of a worker: the agents that it may serve. */
  agents?: string[];
  expires_at: string | null;
}

/** A token's SHA-256, and its id, which is the start of that and no secret. */
export function fingerprintOf(token: string): { token_id: string; hash: string } {
  const digest = hash('sha256', token);
  return { token_id: digest.slice(0, 16), hash: digest };
}

export interface TokensApi {
  putToken: (request: Credential & { hash: string }) => null;
  /** Null unless it is in force. Whoever is shown a token gives its `hash`. The id alone proves nothing. */
  token: (request: { token_id: string; hash?: string }) => Credential | null;
}

import { hash } from 'node:crypto';
import type { Bearer } from '../tasks/ids.js';
import type { Page, PageQuery } from '../tasks/task.js';

/** Lets a secret scanner know a token, and spares state the look-up of what cannot be one. */
export const TOKEN_PREFIX = 'hb_';

/** State broadcasts the id of each token that it revokes. */
export const TOKEN_REVOKED = 'hb.news.revoked';

/** How long state's word on a token holds. It bounds the harm if the news of a revocation is lost. */
export const TOKEN_TRUSTED_FOR = 5000;

export const IDENTITY_KINDS = ['person', 'service', 'agent'] as const;
export type IdentityKind = (typeof IDENTITY_KINDS)[number];

/** What a token allows, and until when. */
export interface Credential extends Bearer {
  token_id: string;
  /** Of a worker: the agents that it may serve. */
  agents?: string[];
  expires_at: string | null;
  /** Of one from a sign-in link: the token that made the link, with which it ends. Null for the gateway's own. */
  made_by?: string | null;
}

/** All that is known of a token. The token itself is never stored. */
export interface TokenInfo extends Credential {
  kind: IdentityKind;
  created_at: string;
}

export interface TokenRequest extends Partial<Pick<TokenInfo, 'tenant' | 'role' | 'kind' | 'agents'>> {
  user: string;
  /** A duration. Without it, the token lasts until it is revoked. */
  expires_in?: string;
}

export interface IssuedToken extends TokenInfo {
  token: string;
}

export interface TokenQuery extends PageQuery {
  tenant?: string;
}

/** Who a request's token stands for. */
export interface Me extends Omit<TokenInfo, 'token_id' | 'created_at'> {
  /** Null for the gateway's own `HANDBRAIN_TOKEN`, which is not stored. */
  token_id: string | null;
  /** An administrator of the tenant `default`, who alone acts for other tenants. */
  operator: boolean;
}

/** A token's SHA-256, and its id, which is the start of that and no secret. */
export function fingerprintOf(token: string): { token_id: string; hash: string } {
  const digest = hash('sha256', token);
  return { token_id: digest.slice(0, 16), hash: digest };
}

export const hasExpired = ({ expires_at }: Pick<Credential, 'expires_at'>, now: number = Date.now()): boolean =>
  expires_at !== null && Date.parse(expires_at) <= now;

/** Without a `tenant`, a request covers every tenant's tokens. */
export interface TokensApi {
  /** The default `kind` is `agent` for a worker, and otherwise `person`. */
  putToken: (request: Credential & { hash: string; kind?: IdentityKind }) => TokenInfo;
  /** Null unless it is in force. Whoever is shown a token gives its `hash`. The id alone proves nothing. */
  token: (request: { token_id: string; hash?: string }) => TokenInfo | null;
  /** For each id, whether its token is still in force. */
  tokensInForce: (request: string[]) => boolean[];
  /** Those in force, newest first. */
  listTokens: (request: TokenQuery & { limit: number }) => Page<TokenInfo>;
  /** Null if no such token was in force. */
  revokeToken: (request: { token_id: string; tenant?: string }) => TokenInfo | null;
}

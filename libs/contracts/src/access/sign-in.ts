import type { Me, TokenInfo } from './tokens.js';

/** How long a code can be used, and how long the token for it lasts at most. */
export const CODE_LASTS = 10 * 60_000;
export const SIGN_IN_LASTS = 12 * 3_600_000;

/** Can be exchanged for a token, once. */
export interface SignInCode {
  code: string;
  expires_at: string;
}

export interface SignInLink {
  /** The dashboard, with a code in the fragment, which a browser sends to no server. */
  url: string;
  expires_at: string;
}

/** State knows a code only by its hash. */
export interface SignInApi {
  putCode: (request: { code_hash: string; maker: Me }) => { expires_at: string };
  /** Stores the token. Null if the code is unknown, was taken for another token, or has outlived its maker's. */
  takeCode: (request: { code_hash: string; token_id: string; hash: string }) => TokenInfo | null;
}

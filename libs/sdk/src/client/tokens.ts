import type { IssuedToken, Me, Page, SignInCode, SignInLink, TokenInfo, TokenQuery, TokenRequest } from '#contracts';
import { get, pathTo, post, remove } from './calls.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';

export interface TokensClient {
  /** Who the client's token stands for. */
  me: () => Promise<Me>;
  /** The defaults are the caller's tenant, the role `user` and no expiry. */
  createToken: (terms: TokenRequest) => Promise<IssuedToken>;
  /** Those in force, newest first. */
  tokens: (query?: TokenQuery) => Promise<Page<TokenInfo>>;
  revokeToken: (tokenId: string) => Promise<TokenInfo>;
  /** A link to the dashboard that signs in as the client's token, once. */
  signInLink: () => Promise<SignInLink>;
}

export function tokensClient(gateway: Gateway): TokensClient {
  return {
    me: () => request(gateway, get('/v1/me')),
    createToken: (terms) => request(gateway, post('/v1/tokens', terms)),
    tokens: (query) => request(gateway, get('/v1/tokens', query)),
    revokeToken: async (tokenId) => request(gateway, remove(pathTo('tokens', tokenId))),
    signInLink: async () => {
      const { code, expires_at } = await request<SignInCode>(gateway, post('/v1/sign-in/codes', {}));
      return { url: `${gateway.url}/#code=${code}`, expires_at };
    },
  };
}

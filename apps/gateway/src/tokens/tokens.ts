import { randomBytes, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { ADMIN, fingerprintOf, hasExpired, TOKEN_PREFIX, TOKEN_REVOKED, TOKEN_TRUSTED_FOR } from '#contracts';
import type { In, IssuedToken, Me, TokenInfo } from '#contracts';
import { batched, every, type Mesh } from '#service';
import type { Backend } from '../backend.js';

const MAX_CACHED = 10_000;

const OPERATOR: Me = { ...ADMIN, role: 'admin', kind: 'person', token_id: null, expires_at: null, operator: true };

const meOf = ({ created_at, ...info }: TokenInfo): Me => ({
  ...info,
  operator: info.role === 'admin' && info.tenant === ADMIN.tenant,
});

export const newToken = (): string => TOKEN_PREFIX + randomBytes(32).toString('base64url');

/** Issues tokens, says who they stand for, and ends what they have open when they end. State holds only hashes. */
export class Tokens {
  private readonly known = new LRUCache<string, { hash: string; me: Promise<Me | null> }>({
    max: MAX_CACHED,
    ttl: TOKEN_TRUSTED_FOR,
  });
  private readonly watched = new Map<string, { me: Me; endings: Set<() => void> }>();
  private readonly isInForce = batched((ids: string[]) => this.backend.state('tokensInForce', ids));
  private readonly operatorHash: Buffer;

  constructor(
    mesh: Mesh,
    private readonly backend: Backend,
    operatorToken: string,
  ) {
    this.operatorHash = Buffer.from(fingerprintOf(operatorToken).hash);
    mesh.listen(TOKEN_REVOKED, (tokenId: string) => this.end(tokenId));
    every(TOKEN_TRUSTED_FOR, mesh.signal, () => this.checkWatched(), mesh.complain);
  }

  async issue(terms: Omit<In<'putToken'>, 'token_id' | 'hash'>): Promise<IssuedToken> {
    const token = newToken();
    return { token, ...(await this.backend.state('putToken', { ...terms, ...fingerprintOf(token) })) };
  }

  /** Null for a token that is not in force. Not being able to ask is `unavailable`. */
  async identify(token: string): Promise<Me | null> {
    const { token_id, hash } = fingerprintOf(token);
    if (timingSafeEqual(Buffer.from(hash), this.operatorHash)) return OPERATOR;
    if (!token.startsWith(TOKEN_PREFIX)) return null;
    const known = this.known.get(token_id);
    const me = await (known?.hash === hash ? known.me : this.lookUp(token_id, hash));
    return me && !hasExpired(me) ? me : null;
  }

  /** Calls `ending` if the token is revoked or expires. Returns a function that stops watching. */
  watch(me: Me, ending: () => void): () => void {
    const { token_id } = me;
    if (token_id === null) return () => undefined;
    const watch = this.watched.get(token_id) ?? { me, endings: new Set() };
    this.watched.set(token_id, watch);
    watch.endings.add(ending);
    return () => {
      if (watch.endings.delete(ending) && watch.endings.size === 0) this.watched.delete(token_id);
    };
  }

  /** The promise is what is cached, so requests share it, and a revocation meanwhile is not overwritten. */
  private async lookUp(token_id: string, hash: string): Promise<Me | null> {
    const me = this.backend.state('token', { token_id, hash }).then((info) => info && meOf(info));
    this.known.set(token_id, { hash, me });
    if (!(await me.catch(() => null))) this.known.delete(token_id);
    return me;
  }

  private async checkWatched(): Promise<void> {
    // Or the tokens of users who have left would stay until the cache is full.
    this.known.purgeStale();
    const checks = [...this.watched].map(async ([tokenId, { me }]) => {
      if (hasExpired(me) || !(await this.isInForce(tokenId))) this.end(tokenId);
    });
    await Promise.all(checks);
  }

  private end(tokenId: string): void {
    this.known.delete(tokenId);
    for (const ending of this.watched.get(tokenId)?.endings ?? []) ending();
  }
}

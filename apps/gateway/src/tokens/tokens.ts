import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { ADMIN, fingerprintOf, TOKEN_PREFIX, type Bearer } from '#contracts';
import type { Backend } from '../backend.js';

const MAX_CACHED = 10_000;
const ADMINISTRATOR: Bearer = { ...ADMIN, role: 'admin' };

const digestOf = (token: string): Buffer => hash('sha256', token, 'buffer');

/** Issues tokens and says who they stand for. State holds only their hashes. */
export class Tokens {
  /** No token is ever revoked, so no entry goes stale. */
  private readonly known = new LRUCache<string, Bearer>({ max: MAX_CACHED });
  private readonly adminDigest: Buffer;

  constructor(
    private readonly backend: Backend,
    adminToken: string,
  ) {
    this.adminDigest = digestOf(adminToken);
  }

  async issue(bearer: Bearer & { agents?: string[] }): Promise<string> {
    const token = TOKEN_PREFIX + randomBytes(32).toString('base64url');
    await this.backend.state('putToken', { ...bearer, ...fingerprintOf(token), expires_at: null });
    return token;
  }

  /** Null for a token that was never issued. Not being able to ask is `unavailable`. */
  async bearerOf(token: string): Promise<Bearer | null> {
    const digest = digestOf(token);
    if (timingSafeEqual(digest, this.adminDigest)) return ADMINISTRATOR;
    if (!token.startsWith(TOKEN_PREFIX)) return null;
    const hex = digest.toString('hex');
    const bearer = this.known.get(hex) ?? (await this.backend.state('token', fingerprintOf(token)));
    if (bearer) this.known.set(hex, bearer);
    return bearer;
  }
}

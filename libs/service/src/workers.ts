import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import {
  ADMIN,
  hasExpired,
  HOW_TO_GET_A_TOKEN,
  NO_TOKEN,
  Refusal,
  senderOf,
  TOKEN_REVOKED,
  TOKEN_TRUSTED_FOR,
  tokenIdIn,
  type Credential,
  type WorkerIdentity,
} from '#contracts';
import { Mesh } from './mesh.js';

/** Says which worker sent a request, and what its token lets it serve now. */
@Injectable()
export class Workers {
  private readonly tokens = new LRUCache<string, Promise<Credential | null>>({ max: 10_000, ttl: TOKEN_TRUSTED_FOR });

  constructor(private readonly mesh: Mesh) {
    mesh.listen(TOKEN_REVOKED, (tokenId: string) => this.tokens.delete(tokenId));
  }

  async identify(subject: string): Promise<WorkerIdentity> {
    const worker = senderOf(subject);
    const tokenId = tokenIdIn(worker);
    if (tokenId === undefined) throw new Refusal('forbidden', `${worker} is not a worker`);
    if (tokenId === NO_TOKEN) return { worker, tenant: ADMIN.tenant };
    const token = await (this.tokens.get(tokenId) ?? this.ask(tokenId));
    if (token?.role === 'worker' && !hasExpired(token)) return { worker, tenant: token.tenant, agents: token.agents };
    throw new Refusal('unauthorized', `This worker's token (${tokenId}) ${faultOf(token)}. ${HOW_TO_GET_A_TOKEN}`);
  }

  private ask(token_id: string): Promise<Credential | null> {
    const asking = this.mesh.bus.state('token', { token_id });
    this.tokens.set(token_id, asking);
    asking.catch(() => this.tokens.delete(token_id));
    return asking;
  }
}

function faultOf(token: Credential | null): string {
  if (!token) return 'has been revoked, or has expired';
  return hasExpired(token) ? 'has expired' : `has the role "${token.role}", and a worker needs the role "worker"`;
}

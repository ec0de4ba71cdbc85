import { Injectable } from '@nestjs/common';
import { FORMAT, type Bearer, type In } from '#contracts';
import { keys } from './keys.js';
import { Store } from './store.js';

@Injectable()
export class Tokens {
  constructor(private readonly store: Store) {}

  async put({ hash, tenant, user, role }: In<'putToken'>): Promise<void> {
    await this.store.redis.hset(keys.tokens, hash, JSON.stringify({ format: FORMAT, bearer: { tenant, user, role } }));
  }

  async find(hash: string): Promise<Bearer | null> {
    const json = await this.store.redis.hget(keys.tokens, hash);
    return json === null ? null : (JSON.parse(json) as { bearer: Bearer }).bearer;
  }
}

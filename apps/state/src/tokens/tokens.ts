import { Injectable } from '@nestjs/common';
import { FORMAT, type Credential, type In } from '#contracts';
import { keys } from '../keys.js';
import { Store } from '../store.js';

interface TokenRecord {
  format: number;
  hash: string;
  credential: Credential;
}

@Injectable()
export class Tokens {
  constructor(private readonly store: Store) {}

  async put({ hash, ...credential }: In<'putToken'>): Promise<void> {
    const record: TokenRecord = { format: FORMAT, hash, credential };
    await this.store.redis.hset(keys.tokens, credential.token_id, JSON.stringify(record));
  }

  async find({ token_id, hash }: In<'token'>): Promise<Credential | null> {
    const json = await this.store.redis.hget(keys.tokens, token_id);
    const record = json === null ? undefined : (JSON.parse(json) as TokenRecord);
    if (!record || record.hash !== (hash ?? record.hash)) return null;
    const { expires_at } = record.credential;
    return expires_at === null || Date.parse(expires_at) > Date.now() ? record.credential : null;
  }
}

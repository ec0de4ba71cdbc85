import { Injectable } from '@nestjs/common';
import { FORMAT, keyText, Refusal, type In } from '#contracts';
import { keys } from './keys.js';
import { Store } from './store.js';

/** Of one tenant. Every runtime reads them all, again and again. */
const MAX_SUSPENSIONS = 10_000;

const fieldOf = ({ tenant, key }: In<'resume'>): string => tenant + keyText(key);
const stands = ({ until }: In<'suspend'>): boolean => until === null || until > Date.now();

/** What operators have ordered: rates, and suspensions of channels. */
@Injectable()
export class Orders {
  constructor(private readonly store: Store) {}

  async putRates({ tenant, rates }: In<'putRates'>): Promise<void> {
    await this.store.redis.hset(keys.rates, tenant, JSON.stringify({ format: FORMAT, tenant, rates }));
  }

  rates(): Promise<In<'putRates'>[]> {
    return this.all(keys.rates);
  }

  async suspend(suspension: In<'suspend'>): Promise<void> {
    const { redis } = this.store;
    const all = await this.all<In<'suspend'>>(keys.suspensions);
    const field = fieldOf(suspension);
    const others = all.filter((other) => fieldOf(other) !== field);
    if (others.filter((other) => other.tenant === suspension.tenant && stands(other)).length >= MAX_SUSPENSIONS) {
      throw new Refusal('too_large', `${MAX_SUSPENSIONS} channels are suspended already, which is the limit`);
    }
    const ended = others.filter((other) => !stands(other)).map(fieldOf);
    if (ended.length > 0) await redis.hdel(keys.suspensions, ...ended);
    await redis.hset(keys.suspensions, field, JSON.stringify({ format: FORMAT, ...suspension }));
  }

  async resume(request: In<'resume'>): Promise<boolean> {
    const { redis } = this.store;
    const json = await redis.hget(keys.suspensions, fieldOf(request));
    await redis.hdel(keys.suspensions, fieldOf(request));
    return json !== null && stands(JSON.parse(json) as In<'suspend'>);
  }

  async suspensions(): Promise<In<'suspend'>[]> {
    return (await this.all<In<'suspend'>>(keys.suspensions)).filter(stands);
  }

  private async all<T>(key: string): Promise<T[]> {
    return (await this.store.redis.hvals(key)).map((json) => JSON.parse(json) as T);
  }
}

import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { CODE_LASTS, isoTime, Refusal, SIGN_IN_LASTS, subjects, type In, type Me, type Out } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { Store, type Script } from '../store.js';
import { tokenKeys as keys } from './keys.js';
import { Tokens } from './tokens.js';

/** Any user may make codes, and each can become a token that is stored. */
const MAX_CODES_AN_HOUR = 1000;

// Answers 0, or else in how many milliseconds the user may make codes again.
const PUT = `
local count, code = KEYS[1], KEYS[2]
if redis.call('INCR', count) == 1 then redis.call('PEXPIRE', count, 3600000) end
if tonumber(redis.call('GET', count)) > ${MAX_CODES_AN_HOUR} then return math.max(1, redis.call('PTTL', count)) end
redis.call('HSET', code, 'maker', ARGV[1])
redis.call('PEXPIRE', code, ${CODE_LASTS})
return 0`;

// A request that is repeated after an outage names the same token, and so gets the same answer.
const TAKE = `
local maker = redis.call('HGET', KEYS[1], 'maker')
if not maker then return false end
redis.call('HSETNX', KEYS[1], 'taker', ARGV[1])
return redis.call('HGET', KEYS[1], 'taker') == ARGV[1] and maker`;

/** Milliseconds from now, but no later than its maker's token ends. */
const endOf = ({ expires_at }: Me, millis: number): string =>
  isoTime(Math.min(Date.now() + millis, expires_at === null ? Infinity : Date.parse(expires_at)));

/** The codes of sign-in links. Redis forgets each by itself. */
@Controller()
@UseFilters(OutageFilter)
export class SignInController {
  private readonly putScript: Script<number>;
  private readonly takeScript: Script<string | null>;

  constructor(
    store: Store,
    private readonly tokens: Tokens,
  ) {
    this.putScript = store.script('putCode', 2, PUT);
    this.takeScript = store.script('takeCode', 1, TAKE);
  }

  @MessagePattern(subjects.state('putCode'))
  async put({ code_hash, maker }: In<'putCode'>): Out<'putCode'> {
    const wait = await this.putScript(keys.codesMade(maker), keys.code(code_hash), JSON.stringify(maker));
    if (wait === 0) return { expires_at: endOf(maker, CODE_LASTS) };
    throw new Refusal('quota_exceeded', `A user may make ${MAX_CODES_AN_HOUR} sign-in links an hour`, wait);
  }

  @MessagePattern(subjects.state('takeCode'))
  async take({ code_hash, ...token }: In<'takeCode'>): Out<'takeCode'> {
    const json = await this.takeScript(keys.code(code_hash), token.token_id);
    if (json === null) return null;
    const maker = JSON.parse(json) as Me;
    const { tenant, user, role, kind, token_id: made_by } = maker;
    if (made_by !== null && !(await this.tokens.find({ token_id: made_by }))) return null;
    return this.tokens.put({ ...token, tenant, user, role, kind, made_by, expires_at: endOf(maker, SIGN_IN_LASTS) });
  }
}

import { Injectable } from '@nestjs/common';
import { FORMAT, hasExpired, isoTime, sortable, wordOf, type In, type Page, type TokenInfo } from '#contracts';
import { membersOf, walk } from '../listing/walk.js';
import { Store, type Script } from '../store.js';
import { tokenKeys as keys } from './keys.js';

/** Each new token takes up to so many expired ones away, so they cannot pile up. */
const SWEPT = 100;

// A script and not a transaction, as a backup follows only what scripts write.
const WRITE = `for _, command in ipairs(cjson.decode(ARGV[1])) do redis.call(unpack(command)) end`;

interface TokenRecord {
  format: number;
  hash: string;
  info: TokenInfo;
}

const memberOf = ({ created_at, token_id }: TokenInfo): string => `${sortable(Date.parse(created_at))} ${token_id}`;

const removalOf = (info: TokenInfo): string[][] => [
  ['HDEL', keys.records, info.token_id],
  ['ZREM', keys.listed(), memberOf(info)],
  ['ZREM', keys.listed(info.tenant), memberOf(info)],
  ['ZREM', keys.expiring, info.token_id],
];

/** Tokens by their hashes. One that is revoked is deleted. */
@Injectable()
export class Tokens {
  private readonly write: Script<null>;

  constructor(private readonly store: Store) {
    this.write = store.script('writeTokens', 1, WRITE);
  }

  async put({ hash, kind, ...credential }: In<'putToken'>): Promise<TokenInfo> {
    const { token_id, tenant, role, expires_at } = credential;
    const now = Date.now();
    const expired = await this.store.redis.zrangebyscore(keys.expiring, '-inf', now, 'LIMIT', 0, SWEPT);
    // A repeated request replaces what it stored before.
    const gone = await Promise.all([token_id, ...expired].map((id) => this.read(id)));
    kind ??= role === 'worker' ? 'agent' : 'person';
    const info: TokenInfo = { ...credential, kind, created_at: isoTime(now) };
    const record: TokenRecord = { format: FORMAT, hash, info };
    const writes = [
      ...gone.flatMap((one) => (one ? removalOf(one.info) : [])),
      ['HSET', keys.records, token_id, JSON.stringify(record)],
      ['ZADD', keys.listed(), '0', memberOf(info)],
      ['ZADD', keys.listed(tenant), '0', memberOf(info)],
    ];
    if (expires_at !== null) writes.push(['ZADD', keys.expiring, String(Date.parse(expires_at)), token_id]);
    await this.write(keys.records, JSON.stringify(writes));
    return info;
  }

  async find({ token_id, hash }: In<'token'>): Promise<TokenInfo | null> {
    const record = await this.read(token_id);
    if (!record || record.hash !== (hash ?? record.hash) || hasExpired(record.info)) return null;
    const { made_by } = record.info;
    return made_by && !(await this.find({ token_id: made_by })) ? null : record.info;
  }

  list({ tenant, limit, cursor }: In<'listTokens'>): Promise<Page<TokenInfo>> {
    const read = async (member: string): Promise<{ item: TokenInfo }[]> => {
      const item = await this.find({ token_id: wordOf(member, 1) });
      return item && memberOf(item) === member ? [{ item }] : [];
    };
    return walk([{ members: membersOf(this.store.redis, [keys.listed(tenant)]), read }], limit, cursor);
  }

  async revoke({ token_id, tenant }: In<'revokeToken'>): Promise<TokenInfo | null> {
    const info = await this.find({ token_id });
    if (!info || info.tenant !== (tenant ?? info.tenant)) return null;
    await this.write(keys.records, JSON.stringify(removalOf(info)));
    return info;
  }

  private async read(tokenId: string): Promise<TokenRecord | undefined> {
    const json = await this.store.redis.hget(keys.records, tokenId);
    return json === null ? undefined : (JSON.parse(json) as TokenRecord);
  }
}

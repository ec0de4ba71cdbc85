import { chunks } from '#contracts';
import type { RedisClient } from '../redis/connection.js';
import type { Entry } from './entries.js';

const KEYS_AT_ONCE = 32;

// Lists are short, and are read whole: unlike a field, an item cannot be written twice.
const PAGE = `
local key = KEYS[1]
local kind, page = redis.call('TYPE', key).ok, {'0', {}}
local scan = ({hash = 'HSCAN', zset = 'ZSCAN', set = 'SSCAN'})[kind]
if scan then page = redis.call(scan, key, ARGV[1], 'COUNT', 100) end
if kind == 'string' then page[2] = {redis.call('GET', key)} end
if kind == 'list' then page[2] = redis.call('LRANGE', key, 0, -1) end
return cjson.encode({kind, redis.call('PTTL', key), page[1], #page[2] > 0 and page[2] or nil})`;

type Page = [type: string, ttl: number, cursor: string, words?: string[]];

/** Turns each pair of member and score around. */
const scoresFirst = (words: string[]): string[] => words.map((_, nth) => words[nth ^ 1] ?? '');

function entriesOf(key: string, [type, ttl, , words]: Page): Entry[] {
  const life: Entry[] = ttl < 0 ? [] : [['PEXPIRE', key, String(ttl)]];
  if (!['none', 'hash', 'zset', 'set', 'string', 'list'].includes(type))
    throw new Error(`Cannot back up the key ${key}, which is a ${type}`);
  if (!words) return [];
  if (type === 'list') return [['DEL', key], ['RPUSH', key, ...words], ...life];
  if (type === 'zset') return [['ZADD', key, ...scoresFirst(words)], ...life];
  return [[type === 'hash' ? 'HSET' : type === 'set' ? 'SADD' : 'SET', key, ...words], ...life];
}

/** Reads keys a page at a time. It never reads ahead, so its pages and the journal's entries stay in their true order. */
export async function* pagesOf(redis: RedisClient, keys: string[]): AsyncGenerator<Entry[]> {
  if (!('readPage' in redis)) redis.defineCommand('readPage', { numberOfKeys: 1, lua: PAGE });
  const read = (Reflect.get(redis, 'readPage') as (key: string, cursor: string) => Promise<string>).bind(redis);
  for (const some of chunks(keys, () => 1, KEYS_AT_ONCE)) {
    for (let open = some.map((key) => ({ key, cursor: '0' })); open.length > 0;) {
      const pages = await Promise.all(
        open.map(async ({ key, cursor }) => ({ key, page: JSON.parse(await read(key, cursor)) as Page })),
      );
      yield pages.flatMap(({ key, page }) => entriesOf(key, page));
      open = pages.map(({ key, page }) => ({ key, cursor: page[2] })).filter(({ cursor }) => cursor !== '0');
    }
  }
}

import { BUCKET } from '../ledger.js';
import { NOW } from '../store.js';

// Each checks all of its quotas before it changes any. KEYS[1] marks the debit as entered, for ARGV[1] milliseconds.
// A refusal is {which quota, which limit, what is used or how long to wait}. Lua would round a fraction in a reply.

/** For each quota, the keys are its bucket and its open roots, and the arguments rate, period and active_tasks. */
export const OPEN = `${NOW}${BUCKET}
  local root, at, used, again = ARGV[2], ARGV[3], {}, redis.call('EXISTS', KEYS[1]) == 1
  -- One that comes again has had its rate, but its place may have been swept since.
  local function limits(i)
    return not again and tonumber(ARGV[3 * i + 1]), tonumber(ARGV[3 * i + 2]), tonumber(ARGV[3 * i + 3])
  end
  for i = 1, (#KEYS - 1) / 2 do
    local limit, millis, most = limits(i)
    local open = redis.call('ZCARD', KEYS[2 * i + 1])
    if most and open >= most and not redis.call('ZSCORE', KEYS[2 * i + 1], root) then
      return {i - 1, 'active_tasks', tostring(open)}
    end
    used[i] = limit and used_of(KEYS[2 * i], limit, millis)
    if limit and used[i] + 1 > limit then return {i - 1, 'rate', tostring(wait_for(used[i], limit, millis))} end
  end
  for i = 1, (#KEYS - 1) / 2 do
    local limit, millis, most = limits(i)
    if limit then set_used(KEYS[2 * i], used[i] + 1, millis) end
    if most then redis.call('ZADD', KEYS[2 * i + 1], 'GT', at, root) end
  end
  redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])`;

/** Leaves a root that has been opened again since. */
export const CLOSE = `
  for _, key in ipairs(KEYS) do
    local opened = redis.call('ZSCORE', key, ARGV[1])
    if opened and tonumber(opened) <= tonumber(ARGV[2]) then redis.call('ZREM', key, ARGV[1]) end
  end`;

/**
 * For each quota, the key is its period's sum, and the arguments are its limit and the period's end. What has been spent
 * already is entered even if it is refused.
 */
export const SPEND = `
  if redis.call('EXISTS', KEYS[1]) == 1 then return nil end
  local amount, spent, sums, refusal = tonumber(ARGV[2]), ARGV[3] == 'settle', {}, nil
  for i = 2, #KEYS do
    sums[i] = string.format('%.9f', math.max(0, (redis.call('GET', KEYS[i]) or 0) + amount))
    if amount > 0 and tonumber(sums[i]) > tonumber(ARGV[2 * i]) then refusal = {i - 2, 'cost', sums[i]} end
  end
  if refusal and not spent then return refusal end
  for i = 2, #KEYS do redis.call('SET', KEYS[i], sums[i], 'PXAT', ARGV[2 * i + 1]) end
  redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])
  return refusal`;

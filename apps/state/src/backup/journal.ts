/** Past so many entries, a backup is too slow for the mesh. It fails, and Redis gets its memory back. */
const MAX_ENTRIES = 1_000_000;

/** What keys with one hash tag start with. Empty for a key that has none. */
export const tagOf = (key: string): string => /^handbrain:\{[^}]*\}:/.exec(key)?.[0] ?? '';

export const journalOf = (tag: string): string => `${tag}journal`;

/**
 * Starts every script of state. While a backup keeps a journal for the script's hash tag, each write is noted there
 * by its outcome, such as the new sum and not the increment. So the journal is right on top of a copy of any age.
 * A command that it cannot put so is noted as it is, and fails the backup. With no backup, it costs one EXISTS.
 */
export const JOURNALING = `
local redis = redis
do
  local call, tag = redis.call, string.match(KEYS[1] or '', '^handbrain:{[^}]*}:')
  if tag and call('EXISTS', tag .. 'journal') == 1 then
    local function note(command, key, words)
      local entry = {command, key}
      for i, word in ipairs(words) do entry[i + 2] = type(word) == 'number' and string.format('%.17g', word) or word end
      if call('RPUSHX', tag .. 'journal', cjson.encode(entry)) > ${MAX_ENTRIES} then call('UNLINK', tag .. 'journal') end
    end
    local function among(names, command) return string.find(names, ' ' .. command .. ' ', 1, true) end
    local function note_whole(command, key)
      local kind, ttl = call('TYPE', key).ok, call('PTTL', key)
      if not among(' none string list ', kind) then return note(command, key, {}) end
      note('DEL', key, {})
      if kind == 'string' then note('SET', key, {call('GET', key)}) end
      if kind == 'list' then note('RPUSH', key, call('LRANGE', key, 0, -1)) end
      if ttl > 0 then note('PEXPIRE', key, {ttl}) end
    end
    local function noted(command, ...)
      local reads = ' TIME EXISTS PTTL GET LLEN HGET HMGET HVALS SMEMBERS ZCARD ZLEXCOUNT ZRANGE ZRANGEBYSCORE ZSCORE '
      if among(reads, command) or ... == tag .. 'staged' then return call(command, ...) end
      local key, words = ..., {select(2, ...)}
      local leaving = command == 'ZREMRANGEBYRANK' and call('ZRANGE', ...)
        or command == 'ZREMRANGEBYSCORE' and call('ZRANGEBYSCORE', ...)
      local answer = call(command, ...)
      if leaving then
        if #leaving > 0 then note('ZREM', key, leaving) end
      elseif among(' HSET HDEL SADD SREM ZREM PEXPIRE ', command) then
        note(command, key, words)
      elseif among(' HSETNX HINCRBY HINCRBYFLOAT ', command) then
        note('HSET', key, {words[1], call('HGET', key, words[1])})
      elseif command == 'ZADD' then
        for i = #words, 2, -2 do
          local score = tonumber(words[i - 1]) and call('ZSCORE', key, words[i])
          if score then note('ZADD', key, {score, words[i]}) end
        end
      elseif among(' DEL UNLINK ', command) then
        for _, gone in ipairs({...}) do note('DEL', gone, {}) end
      else
        note_whole(command, key)
      end
      return answer
    end
    redis = setmetatable({call = noted}, {__index = redis})
  end
end
`;

import { Injectable } from '@nestjs/common';
import { AUDIT_INDEX, index, PUSH_DUE, type Commit } from '#contracts';
import { counter, histogram, Mesh } from '#service';
import { keys, partitionPrefix } from './keys.js';
import { GATHER, PUSH_FUNCTIONS } from './push/places.js';
import { NOW, Store, type Script } from './store.js';

/** How many members an index of notes keeps. */
const NOTES = 50;
/** A repeated request may have stored its input just before the tree went, and is about to create it again. */
const ARTIFACTS_STAY = 1000;

// Neighbouring spans are joined, so there are never more of them than of the runs of events that remain.
const DROP_EVENTS = `
local function drop_events(session, removed, first, last)
  for start = first, last, 1000 do
    local fields = {}
    for seq = start, math.min(last, start + 999) do fields[#fields + 1] = string.format('event:%d', seq) end
    redis.call('HDEL', session, unpack(fields))
  end
  local from = redis.call('ZRANGEBYSCORE', removed, first - 1, first - 1)[1] or first
  local to = redis.call('ZSCORE', removed, last + 1) or last
  redis.call('ZREM', removed, last + 1)
  redis.call('ZADD', removed, to, from)
end`;

// With `appendfsync always`, Redis answers only once the writes are on disk, and one fsync serves all that arrived
// together. It answers 0 if it refuses, and otherwise 1 and the number of webhooks that it has made due.
const COMMIT = `${DROP_EVENTS}
local lease, staged = KEYS[1], KEYS[2]
local prefix, epoch, number, more, text = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4], ARGV[5]
local held = redis.call('HMGET', lease, 'epoch', 'number')
if held[1] ~= epoch then return 0 end
if number <= tonumber(held[2]) then return 1 end
-- A commit is missing, so Redis has gone back in time and the owner's cache is wrong.
if number > tonumber(held[2]) + 1 then return 0 end
if more == '1' then
  redis.call('APPEND', staged, text)
  redis.call('HSET', lease, 'number', number)
  return 1
end
-- A script that fails is not undone. Its repeat must then be refused, and not taken for one that is stored.
redis.call('HSET', lease, 'number', -1)
text = (redis.call('GETDEL', staged) or '') .. text

${PUSH_FUNCTIONS}
local at, newly_due = 1, 0
while at <= #text do
  local kind, key, count, from = struct.unpack('sss', text, at)
  count = tonumber(count)
  local words = {struct.unpack(string.rep('s', count), text, from)}
  at = words[count + 1]
  if kind == 'tree' then
    redis.call('HSET', prefix .. 'tree:' .. key, unpack(words, 1, count))
    newly_due = newly_due + mark_pushes(key)
  elseif kind == 'session' then
    redis.call('HSET', prefix .. 'session:' .. key, unpack(words, 1, count))
  elseif kind == 'add' then
    redis.call('ZADD', prefix .. 'index:' .. key, unpack(words, 1, count))
    if string.sub(key, 1, ${AUDIT_INDEX.length}) == '${AUDIT_INDEX}' then redis.call('SADD', prefix .. 'trails', key) end
  elseif kind == 'remove' then
    redis.call('ZREM', prefix .. 'index:' .. key, unpack(words, 1, count))
  elseif kind == 'count' then
    for i = 1, count, 2 do redis.call('HINCRBY', prefix .. 'counts:' .. key, words[i], words[i + 1]) end
  elseif kind == 'note' then
    redis.call('ZADD', prefix .. 'index:' .. key, '0', words[1])
    redis.call('ZREMRANGEBYRANK', prefix .. 'index:' .. key, 0, -${NOTES + 1})
  elseif kind == 'drop-tree' then
    redis.call('UNLINK', prefix .. 'tree:' .. key)
    for _, name in ipairs(pushes_of(key)) do drop_push(key, name) end
    ${NOW}
    redis.call('ZADD', prefix .. 'index:${index.artifacts}', 'XX', now + ${ARTIFACTS_STAY}, key .. ' ' .. words[1])
  elseif kind == 'drop-session' then
    redis.call('UNLINK', prefix .. 'session:' .. key, prefix .. 'removed:' .. key)
  elseif kind == 'drop-field' then
    redis.call('HDEL', prefix .. 'session:' .. key, words[1])
  elseif kind == 'drop-events' then
    drop_events(prefix .. 'session:' .. key, prefix .. 'removed:' .. key, tonumber(words[1]), tonumber(words[2]))
  end
end
redis.call('HSET', lease, 'number', number)
return 1 + newly_due`;

const commits = counter('handbrain_commits_total', 'Commits, each of one or more decisions.', ['partition', 'result']);
const durations = histogram(
  'handbrain_commit_duration_seconds',
  'Until Redis has a commit on disk.',
  [],
  [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
);

@Injectable()
export class Commits {
  private readonly script: Script<number>;

  constructor(
    store: Store,
    private readonly mesh: Mesh,
  ) {
    this.script = store.script('commitWrites', 2, COMMIT);
  }

  async apply({ partition, epoch, number, more, writes }: Commit): Promise<boolean> {
    const [lease, staged, prefix] = [keys.lease(partition), keys.staged(partition), partitionPrefix(partition)];
    const start = performance.now();
    const answer = await this.script(lease, staged, prefix, epoch, number, Number(more), writes);
    durations.observe((performance.now() - start) / 1000);
    commits.inc({ partition, result: answer > 0 ? 'stored' : 'fenced' });
    if (answer > 1) this.mesh.broadcast(PUSH_DUE, GATHER);
    return answer > 0;
  }
}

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
redis.call('HSET', lease, 'number', number)
if more == '1' then
  redis.call('APPEND', staged, text)
  return 1
end
text = (redis.call('GETDEL', staged) or '') .. text

${PUSH_FUNCTIONS}
local find, sub, at, newly_due = string.find, string.sub, 2, 0
while at <= #text do
  local line_end, words, count = find(text, '\\n', at, true) or #text + 1, {'', '', '', ''}, 0
  repeat
    local word_end = find(text, '\\t', at, true) or line_end
    if word_end > line_end then word_end = line_end end
    count = count + 1
    words[count] = sub(text, at, word_end - 1)
    at = word_end + 1
  until word_end == line_end
  if words[1] == 'tree' or words[1] == 'session' then
    redis.call('HSET', prefix .. words[1] .. ':' .. words[2], unpack(words, 3, count))
    if words[1] == 'tree' then newly_due = newly_due + mark_pushes(words[2]) end
  elseif words[1] == 'add' then
    redis.call('ZADD', prefix .. 'index:' .. words[2], unpack(words, 3, count))
    if sub(words[2], 1, ${AUDIT_INDEX.length}) == '${AUDIT_INDEX}' then redis.call('SADD', prefix .. 'trails', words[2]) end
  elseif words[1] == 'count' then
    for i = 3, count, 2 do redis.call('HINCRBY', prefix .. 'counts:' .. words[2], words[i], words[i + 1]) end
  elseif words[1] == 'note' then
    redis.call('ZADD', prefix .. 'index:' .. words[2], '0', words[3])
    redis.call('ZREMRANGEBYRANK', prefix .. 'index:' .. words[2], 0, -${NOTES + 1})
  elseif words[1] == 'remove' then
    redis.call('ZREM', prefix .. 'index:' .. words[2], unpack(words, 3, count))
  elseif words[1] == 'drop-tree' then
    redis.call('UNLINK', prefix .. 'tree:' .. words[2])
    for _, name in ipairs(pushes_of(words[2])) do drop_push(words[2], name) end
    ${NOW}
    redis.call('ZADD', prefix .. 'index:${index.artifacts}', 'XX', now + ${ARTIFACTS_STAY}, words[2] .. ' ' .. words[3])
  elseif words[1] == 'drop-session' then
    redis.call('UNLINK', prefix .. 'session:' .. words[2], prefix .. 'removed:' .. words[2])
  elseif words[1] == 'drop-field' then
    redis.call('HDEL', prefix .. 'session:' .. words[2], words[3])
  elseif words[1] == 'drop-events' then
    drop_events(prefix .. 'session:' .. words[2], prefix .. 'removed:' .. words[2], tonumber(words[3]), tonumber(words[4]))
  end
end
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

import { NOW } from '../store.js';

// Part of the stored format. Below a partition's prefix:
//   push:NAME     a hash of `webhook`, `progress`, `lease` and `changed`
//   pushes:ROOT   the names of a tree's configs
//   pushes-due    the names that are due, leased or to be tried again, scored by when to take them

/** Changes within this time are looked at once, as a tree is written for each piece of its output. */
export const GATHER = 100;

/** For any script that has the partition's `prefix`. A config that waits for its tree costs nothing but its record. */
export const PUSH_FUNCTIONS = `
  local function clock()
    ${NOW}
    return now
  end
  local function drop_push(root, name)
    redis.call('DEL', prefix .. 'push:' .. name)
    redis.call('ZREM', prefix .. 'pushes-due', name)
    return redis.call('SREM', prefix .. 'pushes:' .. root, name)
  end
  local function pushes_of(root)
    return redis.call('SMEMBERS', prefix .. 'pushes:' .. root)
  end
  local function mark_pushes(root)
    local newly_due = 0
    for _, name in ipairs(pushes_of(root)) do
      redis.call('HSET', prefix .. 'push:' .. name, 'changed', 1)
      newly_due = newly_due + redis.call('ZADD', prefix .. 'pushes-due', 'NX', clock() + ${GATHER}, name)
    end
    return newly_due
  end`;

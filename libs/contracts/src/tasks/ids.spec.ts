import { describe, expect, test } from '@jest/globals';
import { isTaskId, ordinalOf, partitionOf, rootIds, rootOf, sessionKey, sessionKeyOf, taskOf } from './ids.js';
import { range } from '../stored/record-fields.js';

const by = { tenant: 'default', user: 'admin' };

describe('the ids of a root', () => {
  test.each(['chat', undefined])('follow from the idempotency key, with session %p', (session) => {
    expect(rootIds(by, session, 'key')).toEqual(rootIds(by, session, 'key'));
  });

  test('differ by tenant, user, session and key, and each time without a key', () => {
    const ids = [
      rootIds(by, 'chat', 'key'),
      rootIds({ ...by, tenant: 'other' }, 'chat', 'key'),
      rootIds({ ...by, user: 'other' }, 'chat', 'key'),
      rootIds(by, undefined, 'key'),
      rootIds(by, 'chat', 'other'),
      rootIds(by, 'chat'),
      rootIds(by, 'chat'),
    ];
    expect(new Set(ids.map(({ task_id }) => task_id)).size).toBe(ids.length);
  });

  test.each(['chat', 'a.b *>', '会话', undefined])("are plain, and start with the session's key, for %p", (session) => {
    const { task_id, session_id } = rootIds(by, session, 'key');
    expect(isTaskId(task_id)).toBe(true);
    expect(sessionKeyOf(task_id)).toBe(sessionKey(by.tenant, session_id));
  });
});

test('an id names what is above it', () => {
  const root = rootIds(by, 'chat', 'key').task_id;
  const child = `${root}-12`;
  expect([taskOf(`${child}.r1.t2`), rootOf(child)]).toEqual([child, root]);
  expect([ordinalOf(root), ordinalOf(child)]).toEqual([0, 12]);
  expect(partitionOf(child, 16)).toBe(partitionOf(sessionKey(by.tenant, 'chat'), 16));
});

test.each(['-0', '-01', '-1-2', '.r1', '0', '\n'])('a root id followed by %j is no task id', (rest) => {
  expect(isTaskId(rootIds(by, 'chat', 'key').task_id + rest)).toBe(false);
});

test('sessions spread over all partitions', () => {
  const partitions = range(1, 1600).map((n) => partitionOf(sessionKey(by.tenant, `session-${n}`), 16));
  const shares = range(0, 15).map((partition) => partitions.filter((other) => other === partition).length);
  expect(Math.min(...shares)).toBeGreaterThan(60);
});

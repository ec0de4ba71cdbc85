import { expect, test } from '@jest/globals';
import { groupIn } from './address.js';
import { redisSettings } from './settings.js';

test('a URL of several servers gives each, with the default port of its kind', () => {
  expect(groupIn('rediss+sentinel://me:p%40ss,word@one, [::1]:26380/main%201')).toEqual({
    kind: 'sentinel',
    nodes: [
      { host: 'one', port: 26379 },
      { host: '::1', port: 26380 },
    ],
    name: 'main 1',
    username: 'me',
    password: 'p@ss,word',
  });
  expect(groupIn('REDIS+CLUSTER://one/')).toMatchObject({ kind: 'cluster', nodes: [{ host: 'one', port: 6379 }] });
});

test.each([
  ['redis+sentinel://:secret@one:26379', 'must be like redis+sentinel'],
  ['redis+cluster://:secret@one/0', 'must be like redis+sentinel'],
  ['redis+cluster://:secret@one,,two', 'must be like redis+sentinel'],
  ['redis+cluster://:secret@one:port', 'must be like redis+sentinel'],
  ['redis+cluster://:secret/@one', 'percent-encoded'],
  ['redis+ring://:secret@one', 'must be like redis+sentinel'],
  ['redis://:secret@one:1,two:2', 'must be like redis://'],
])('%s is refused', (url, advice) => {
  const message = redisSettings.safeParse({ HANDBRAIN_REDIS_URL: url }).error?.issues[0]?.message;
  expect(message).toContain(advice);
  expect(message).not.toContain('secret');
});

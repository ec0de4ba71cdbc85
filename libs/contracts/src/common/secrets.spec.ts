import { expect, test } from '@jest/globals';
import { noteSecrets, withoutSecrets } from './secrets.js';

test.each([
  [`Bearer hb_${'aB3-_'.repeat(9)}.`, 'Bearer [secret].'],
  ['redis://:p@ss@host:6379/0', 'redis://:[secret]@host:6379/0'],
  ['at nats://token@a, tls://user:pw@b', 'at nats://[secret]@a, tls://[secret]@b'],
  ['{"url":"https://ada:pw@host","to":"a@b"}', '{"url":"https://ada:[secret]@host","to":"a@b"}'],
])('%s is hidden', (text, hidden) => {
  expect(withoutSecrets(text)).toBe(hidden);
});

test.each([
  'ssh://git@example.org:22/x',
  'http://host:8080/@ada',
  'see http://host:80 or ada@example.org',
  'hb_short_name',
])('%s stays', (text) => {
  expect(withoutSecrets(text)).toBe(text);
});

test("a setting's secret is hidden as it is written, decoded and in JSON, and an ordinary word is not", () => {
  noteSecrets({
    HANDBRAIN_REDIS_URL: 'rediss://:say%22hello%22@host?password=in-the-query',
    AWS_SECRET_ACCESS_KEY: 'a-key-of-a-bucket',
    POSTGRES_PASSWORD: 'postgres',
    AWS_WEB_IDENTITY_TOKEN_FILE: '/var/run/identity/token',
  });
  const secrets = ['say%22hello%22', 'say"hello"', 'say\\"hello\\"', 'in-the-query', 'a-key-of-a-bucket'];
  expect(secrets.map(withoutSecrets)).toEqual(secrets.map(() => '[secret]'));
  expect(withoutSecrets('postgres /var/run/identity/token')).toBe('postgres /var/run/identity/token');
});

test("the key in a collector's headers is hidden, and its other values are not", () => {
  noteSecrets({ OTEL_EXPORTER_OTLP_TRACES_HEADERS: 'x-team=production, authorization=Basic%20dGhlLWtleS1vZi1pdA==' });
  expect(withoutSecrets('production: Basic dGhlLWtleS1vZi1pdA==')).toBe('production: Basic [secret]');
});

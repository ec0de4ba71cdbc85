import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import getPort from 'get-port';
import { createClient } from '#sdk';
import { TOKEN } from '../support/api.js';
import { makeCertificates, type Certificates } from '../support/certificates.js';
import { Mesh, type Member } from '../support/mesh.js';
import { until } from '../support/up.js';

const mesh = new Mesh();
let ours: Certificates;
let others: Certificates;
let gateway: Member;
let redisTls: Record<string, string>;

beforeAll(async () => {
  await mesh.start('basic');
  const { dir } = mesh.project;
  [ours, others] = await Promise.all([makeCertificates(join(dir, 'ours')), makeCertificates(join(dir, 'others'))]);
  const port = await getPort({ host: '127.0.0.1' });
  const files = { 'tls-cert-file': ours.server.cert, 'tls-key-file': ours.server.key, 'tls-ca-cert-file': ours.ca };
  // The state service is then moved to this port, which asks for a client certificate.
  await mesh.inRedis((redis) => redis.call('CONFIG', 'SET', ...Object.entries(files).flat(), 'tls-port', port));
  redisTls = {
    // In capitals, which ioredis alone would take for plain text.
    HANDBRAIN_REDIS_URL: `REDISS://:${mesh.redis.server.password}@localhost:${port}`,
    HANDBRAIN_REDIS_CA: ours.ca,
    HANDBRAIN_REDIS_CERT: ours.client.cert,
    HANDBRAIN_REDIS_KEY: ours.client.key,
  };
  await mesh.state.stop();
  [gateway] = await Promise.all([
    mesh.serve('gateway', { HANDBRAIN_TLS_CERT: ours.server.cert, HANDBRAIN_TLS_KEY: ours.server.key }),
    mesh.serve('state', redisTls),
  ]);
});
afterAll(() => mesh.remove());

const client = (ca_file?: string) => createClient({ url: gateway.api.url, token: TOKEN, ca_file });

test('a task and an upload go over HTTPS, and state reaches Redis with a client certificate', async () => {
  expect(gateway.api.url).toMatch(/^https:/);
  const secure = client(ours.ca);
  expect((await secure.run({ capability: 'echo', input: 'safe' })).output?.result).toBe('safe');
  expect(await (await secure.artifacts.get((await secure.artifacts.put('bytes')).ref)).text()).toBe('bytes');

  const cli = mesh.project.launch(['tasks'], {
    HANDBRAIN_URL: gateway.api.url,
    HANDBRAIN_TOKEN: TOKEN,
    HANDBRAIN_CA: ours.ca,
  });
  expect([await cli.exited, cli.stdout]).toEqual([0, expect.stringContaining('echo')]);
});

test('a client refuses a gateway that its CA has not signed, and says what to set', async () => {
  await expect(client().agents()).rejects.toThrow('For a private CA, set HANDBRAIN_CA');
  await expect(client(others.ca).agents()).rejects.toThrow('certificate');
  expect(() => client(ours.server.key)).toThrow('Cannot read a certificate');
});

test('state does not use a Redis that its CA has not signed, and logs the cause', async () => {
  const state = mesh.launch(['serve', 'state'], { ...redisTls, HANDBRAIN_REDIS_CA: others.ca });
  await until('it has tried', () => /Redis: .*certificate/.test(state.stderr));
  expect([state.stdout, state.stderr.includes(mesh.redis.server.password)]).toEqual(['', false]);
  process.kill(state.pid, 'SIGKILL');
});

test('settings that would quietly go without TLS are refused', async () => {
  const state = mesh.launch(['serve', 'state'], { HANDBRAIN_REDIS_CA: ours.ca });
  const half = mesh.launch(['serve', 'gateway'], { HANDBRAIN_TLS_KEY: ours.server.key });
  expect(await Promise.all([state.exited, half.exited])).toEqual([1, 1]);
  expect(state.stderr).toContain('HANDBRAIN_REDIS_URL: must start with rediss://');
  expect(half.stderr).toContain('HANDBRAIN_TLS_CERT and HANDBRAIN_TLS_KEY: set both, or neither');
});

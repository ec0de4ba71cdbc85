import { expect, test } from '@jest/globals';
import type { RedisFacts, RedisNode } from '#state';
import type { GatewayFacts } from './facts/gateway.js';
import type { NatsFacts } from './facts/nats.js';
import { fault, warning, type Finding } from './finding.js';
import { judgeCertificate, judgeMode } from './judging/credentials.js';
import { judgeDisk } from './judging/disk.js';
import { judgeGateway } from './judging/gateway.js';
import { judgeNats } from './judging/nats.js';
import { judgeRedis } from './judging/redis.js';
import { judgeVersion } from './judging/versions.js';
import { reportOf } from './report.js';

const GIB = 2 ** 30;
const NOW = Date.parse('2030-01-01T00:00:00Z');

const troubles = (findings: Finding[]) =>
  findings
    .filter(({ level }) => level === 'warning' || level === 'fault')
    .map(({ level, check }) => `${level} ${check}`);

test.each([
  ['Node', ['20.19.0', '22.1.0'], ['18.20.4', '20.9.0']],
  ['Redis', ['7.0.0', '10.0.1'], ['6.2.14']],
  [
    'NATS',
    ['2.10.0', '2.10.29', '2.11.15', '2.12.6', '2.12.10', '2.15.1'],
    ['2.9.25', '2.11.0', '2.11.14', '2.12.0', '2.12.5'],
  ],
] as const)('the versions of %s', (kind, good, bad) => {
  expect([...good, ...bad].filter((version) => judgeVersion(kind, version).level === 'fault')).toEqual(bad);
});

test.each([
  [0.2, 1, 'fault'],
  [0.9, 1, 'ok'],
  [1.5, 10, 'warning'],
  [40, 1000, 'warning'],
  [60, 1000, 'ok'],
])('%d GiB free of %d is %s', (free, total, level) => {
  expect(judgeDisk('It', { path: '/', free: free * GIB, total: total * GIB }, '--data').level).toBe(level);
});

test('a certificate is a warning for its last two weeks, and then a fault', () => {
  const ends = ['Jan 15 00:00:01 2030 GMT', 'Jan 14 00:00:00 2030 GMT', 'Dec 31 23:59:59 2029 GMT'];
  expect(ends.map((end) => judgeCertificate('of it', end, NOW)[0]?.level)).toEqual(['ok', 'warning', 'fault']);
});

test("a file's name stays one word in the command that mends its mode", () => {
  expect(judgeMode('my mesh/identity.json', 0o100640).remedy).toBe("Run: chmod 600 'my mesh/identity.json'");
  expect(judgeMode('identity.json', 0o100600).level).toBe('ok');
});

test('a gateway that runs is told from a mesh that is ready, and a token that cannot be judged is not refused', () => {
  const [sound, away] = [
    { status: 200, body: { status: 'ok' } },
    { status: 503, body: { detail: 'State is away' } },
  ];
  const judge = (facts: Partial<GatewayFacts>) =>
    troubles(judgeGateway({ origin: 'http://mesh', health: sound, ready: sound, ...facts }, NOW));
  expect(judge({ ready: away, me: away })).toEqual(['fault connections']);
  expect(judge({ ready: { status: 503, body: { detail: 'Only 4 of 8 partitions' } } })).toEqual(['fault partitions']);
  expect(judge({ health: { status: 200, body: {} } })).toEqual(['fault connections']);
  expect(judge({ me: { status: 200, body: { expires_at: '2030-01-02T00:00:00Z' } } })).toEqual(['warning credentials']);
});

test("a stream's replica may be a little behind, but not far, and the stream needs a leader", () => {
  const info = { version: '2.15.1', jetstream: true, max_payload: 2 ** 20, cluster: 'mesh' };
  const servers: NatsFacts['servers'] = [{ address: 'nats:4222', info, config: 'current' }];
  const judge = (lag: number, leader?: string) => {
    const cluster = { leader, replicas: [{ name: 'two', current: false, offline: false, active: 0, lag }] };
    const jetstream = { streams: [{ name: 'WORK', replicas: 3, cluster }] } as NatsFacts['jetstream'];
    return troubles(judgeNats({ login: 'runtime', servers, jetstream }, NOW));
  };
  expect([judge(5, 'one'), judge(5000, 'one'), judge(5)]).toEqual([[], ['warning replicas'], ['fault replicas']]);
});

function redis(info: RedisNode['info'], facts: Partial<RedisFacts> = {}) {
  const sound = { redis_version: '7.2.4', role: 'master', aof_enabled: '1', maxmemory_policy: 'noeviction' };
  const named = [{ address: 'redis:6379', info: { ...sound, ...info }, config: { appendfsync: 'always' } }];
  return troubles(
    judgeRedis({ kind: 'single', awaited: 0, sentinels: [], named, others: [], mesh: null, ...facts }, NOW),
  );
}

test('Redis: memory, a failed write, a silent replica and an unfinished restore', () => {
  expect(redis({ used_memory: '79', maxmemory: '100' })).toEqual([]);
  expect(redis({ used_memory: '80', maxmemory: '0', total_system_memory: '100' })).toEqual(['warning eviction']);
  expect(redis({ aof_last_write_status: 'err' })).toEqual(['fault fsync']);
  const replicas = {
    connected_slaves: '2',
    slave0: 'ip=a,port=1,state=online,offset=9,lag=0',
    slave1: 'ip=b,port=1,state=online,offset=1,lag=30',
  };
  expect(redis(replicas, { awaited: 1 })).toEqual(['warning replicas']);
  expect(redis(replicas, { awaited: 2 })).toEqual(['fault replicas']);
  expect(redis({}, { mesh: { format: 1, partitions: 8, owned: 0, restoring: '/a' } })).toEqual(['fault format']);
});

test('warnings alone are no failure, and what a server quotes of a login is hidden', () => {
  const late = warning('disk', 'Low', 'Free some');
  expect(reportOf([late, late])).toEqual({ ok: true, findings: [late] });
  expect(reportOf([late, fault('connections', 'Bad redis://:hunter2@host', 'Mend it')])).toMatchObject({
    ok: false,
    findings: [{ message: 'Bad redis://:[secret]@host' }, late],
  });
});

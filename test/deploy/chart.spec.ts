import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { CHECKOUT } from '../support/up.js';
import { helm, HELM, isWorkload, render, type Manifest } from './helm.js';

const EXAMPLE = ['deploy/chart', '--values', 'deploy/values.example.yaml'];
const PARTS = ['gateway', 'runtime', 'registry', 'state', 'worker-chat', 'worker-fixed'];

const peer = (app: string) => ({ podSelector: { matchLabels: { app } } });
const rule = (app: string) => ({ to: [peer(app)], ports: [{ port: 1 }] });
const SERVERS = ['dns', 'nats', 'redis', 'bucket', 'traces'];
const VALUES = {
  artifacts: { sharedClaim: '', bucket: 's3://bucket/mesh' },
  defaults: {
    env: { HANDBRAIN_LOG: 'warn', HANDBRAIN_AUDIT_ENTRIES: 2_000_000 },
    pod: { nodeSelector: { disk: 'fast' } },
  },
  state: { replicas: 3, pod: { serviceAccountName: 'bucket' } },
  workers: {
    fixed: {
      files: ['--$(HANDBRAIN_TOKEN).ts'],
      tokenSecret: 'fixed-token',
      image: 'agents:1',
      replicas: 0,
      graceSeconds: 0,
      env: { HANDBRAIN_LOG: 'debug', NOTE: 'a: "$(HANDBRAIN_TOKEN)"\n' },
      secrets: ['model-keys'],
      volumes: [{ name: 'ca', configMap: { name: 'ca' } }],
      volumeMounts: [{ name: 'ca', mountPath: '/ca' }],
      egress: [rule('database')],
    },
  },
  prometheus: {
    labels: { job: 'a"b' },
    authentication: { name: 'login', modes: 'bearer' },
    podMonitor: { enabled: true },
  },
  networkPolicy: {
    ...Object.fromEntries(SERVERS.map((server) => [server, [rule(server)]])),
    inside: ['10.0.0.0/8', 'fc00::/7'],
    scrapers: [peer('prometheus')],
    clients: [peer('ingress')],
  },
};

/** Without the program it is skipped, but never in CI. */
(HELM || process.env.CI ? describe : describe.skip)('the chart', () => {
  let manifests: Manifest[];
  const named = (part: string, among = manifests) => among.filter(({ metadata }) => metadata.name === `mesh-${part}`);
  const specOf = (kind: string, part: string, among?: Manifest[]) =>
    named(part, among).find((one) => one.kind === kind)?.spec;
  const podOf = (part: string) => (named(part).find(isWorkload) as Manifest).spec.template;
  const envOf = (part: string) =>
    Object.fromEntries(podOf(part).spec.containers[0].env.map(({ name, value }) => [name, value]));
  const refusal = (values: object, args = EXAMPLE) => {
    try {
      return `It was taken: ${helm(['template', 'mesh', ...args], values)}`;
    } catch (error) {
      return String(error);
    }
  };

  beforeAll(() => {
    manifests = render(['mesh', ...EXAMPLE], VALUES);
  });

  test("passes helm lint, and has the package's version", () => {
    expect(helm(['lint', '--strict', ...EXAMPLE], VALUES)).toContain('0 chart(s) failed');
    const { version } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8')) as { version: string };
    expect(readFileSync(join(CHECKOUT, 'deploy/chart/Chart.yaml'), 'utf8')).toContain(`\nappVersion: ${version}\n`);
  });

  test.each(PARTS)('confines %s, and gives it a budget and a policy that select it alone', (part) => {
    expect(podOf(part).spec).toMatchObject({
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [
        {
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ['ALL'] },
          },
        },
      ],
    });
    for (const selector of [
      specOf('PodDisruptionBudget', part)?.selector,
      specOf('NetworkPolicy', part)?.podSelector,
    ]) {
      const wanted = Object.entries(selector?.matchLabels ?? {});
      expect(
        PARTS.filter((one) => wanted.every(([label, value]) => podOf(one).metadata.labels[label] === value)),
      ).toEqual([part]);
    }
  });

  test('makes no Secret, and gives each part only its own keys', () => {
    expect(manifests.map(({ kind }) => kind)).not.toContain('Secret');
    const keys = PARTS.map((part) =>
      podOf(part).spec.containers[0].env.flatMap(({ valueFrom: { secretKeyRef: ref } = {} }) =>
        ref ? `${ref.name}/${ref.key}` : [],
      ),
    );
    const shared = (...names: string[]) => names.map((name) => `handbrain/${name}`);
    expect(keys).toEqual([
      shared('GATEWAY_NATS_URL', 'HANDBRAIN_TOKEN'),
      shared('RUNTIME_NATS_URL'),
      shared('REGISTRY_NATS_URL'),
      shared('AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'STATE_NATS_URL', 'REDIS_SENTINEL_PASSWORD', 'REDIS_URL'),
      ['chat-token/token'],
      ['fixed-token/token'],
    ]);
  });

  test('lets each part reach only what it needs, and be reached only by the scraper and clients', () => {
    const blocks = [
      { cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] },
      { cidr: '::/0', except: ['fc00::/7'] },
    ];
    const outside = { to: blocks.map((ipBlock) => ({ ipBlock })) };
    const [dns, nats, redis, bucket, traces] = SERVERS.map(rule);
    expect(PARTS.map((part) => specOf('NetworkPolicy', part)?.egress)).toEqual([
      [dns, nats, traces, outside],
      [dns, nats, traces],
      [dns, nats],
      [dns, nats, redis, bucket],
      [dns, nats, traces, outside],
      [dns, nats, traces, outside, rule('database')],
    ]);
    const scrapes = { from: [peer('prometheus')], ports: [{ port: 9464 }] };
    const calls = { from: [peer('ingress')], ports: [{ port: 7400 }] };
    for (const part of PARTS) {
      const ingress = part === 'gateway' ? [scrapes, calls] : [scrapes];
      expect(specOf('NetworkPolicy', part)).toMatchObject({ policyTypes: ['Ingress', 'Egress'], ingress });
    }
    // A rule with no peer would let everyone in.
    const unscraped = render(['mesh', ...EXAMPLE], {
      workers: { chat: { scaling: null } },
      networkPolicy: { scrapers: [] },
    });
    expect(specOf('NetworkPolicy', 'state', unscraped)?.ingress).toEqual([]);
  });

  test('gives a worker time to drain, and a gateway time to leave its Service', () => {
    const waits = ['worker-chat', 'worker-fixed'].map((pool) => [
      envOf(pool).HANDBRAIN_GRACE,
      podOf(pool).spec.terminationGracePeriodSeconds,
    ]);
    expect(waits).toEqual([
      ['30s', 45],
      ['0s', 15],
    ]);
    expect(podOf('gateway').spec).toMatchObject({
      terminationGracePeriodSeconds: 25,
      containers: [{ lifecycle: { preStop: { sleep: { seconds: 10 } } } }],
    });
  });

  test("puts a part's values over the defaults, and keeps text as text", () => {
    expect(PARTS.map((part) => named(part).find(isWorkload)?.spec.replicas)).toEqual([2, 2, 2, 3, undefined, 0]);
    expect(envOf('state')).toMatchObject({
      HANDBRAIN_LOG: 'warn',
      HANDBRAIN_AUDIT_ENTRIES: '2000000',
      HANDBRAIN_ARTIFACTS: 's3://bucket/mesh',
    });
    expect(podOf('state').spec).toMatchObject({ nodeSelector: { disk: 'fast' }, serviceAccountName: 'bucket' });
    expect(podOf('worker-chat').spec).not.toHaveProperty('serviceAccountName');
    expect(envOf('worker-fixed')).toMatchObject({ HANDBRAIN_LOG: 'debug', NOTE: 'a: "$$(HANDBRAIN_TOKEN)"\n' });
    expect(podOf('worker-fixed').spec).toMatchObject({
      containers: [
        {
          image: 'agents:1',
          args: ['worker', '--concurrency=16', '--environment=default', '--', '--$$(HANDBRAIN_TOKEN).ts'],
          envFrom: [{ secretRef: { name: 'model-keys' } }],
          volumeMounts: [{}, { mountPath: '/ca' }],
        },
      ],
      volumes: [{}, { configMap: { name: 'ca' } }],
    });
  });

  test('scales only a pool that asks for it, and has each pod scraped in one way', () => {
    expect(specOf('ScaledObject', 'worker-fixed')).toBeUndefined();
    const query = expect.stringContaining('{job="a\\"b", tenant="default"');
    expect(specOf('ScaledObject', 'worker-chat')).toMatchObject({
      scaleTargetRef: { name: 'mesh-worker-chat' },
      minReplicaCount: 0,
      triggers: [
        {
          authenticationRef: { name: 'login' },
          metadata: { threshold: '16', ignoreNullValues: 'false', authModes: 'bearer', query },
        },
      ],
    });
    expect([manifests.some(({ kind }) => kind === 'PodMonitor'), podOf('runtime').metadata.annotations]).toEqual([
      true,
      undefined,
    ]);
  });

  test('never has two of state on a claim that only one can mount', () => {
    const values = { artifacts: { sharedClaim: '', claim: 'disk' }, networkPolicy: { enabled: false } };
    expect(refusal(values)).toContain('state.replicas: several must see the same artifacts');
    const single = render(['mesh', ...EXAMPLE], { ...values, state: { replicas: 1 } });
    expect(specOf('Deployment', 'state', single)).toMatchObject({
      strategy: { type: 'Recreate' },
      template: {
        metadata: { annotations: { 'prometheus.io/port': '9464' } },
        spec: { volumes: [{}, { persistentVolumeClaim: { claimName: 'disk' } }] },
      },
    });
    expect(single.filter(({ kind }) => ['NetworkPolicy', 'PodMonitor'].includes(kind))).toEqual([]);
  });

  test('says all that is missing at once', () => {
    const pool = { files: ['a.ts'], tokenSecret: 'a', scaling: { agents: ['a'] } };
    expect(refusal({ workers: { a: pool } }, ['deploy/chart']).match(/^[a-z][\w.]*(?=: )/gm)).toEqual([
      'image',
      'artifacts',
      'natsUrl',
      'networkPolicy.nats',
      'networkPolicy.redis',
      'workers.a.scaling',
      'workers.a.scaling',
    ]);
  });

  test('refuses values that cannot work or that hold a secret, and does not show it', () => {
    const message = refusal({
      natsUrl: 'nats://user:hunter2@nats:4222',
      artifacts: { bucket: 's3://bucket' },
      prometheus: { url: 'http://user:hunter2@prometheus' },
      gateway: { env: { HANDBRAIN_TOKEN: 'hunter2' } },
      runtime: { env: { HANDBRAIN_LEASE: '5s' }, secrets: ['handbrain'] },
      workers: {
        chat: {
          env: { MODEL_API_KEY: 'hunter2', DATABASE: 'postgres://a:hunter2@b', MAX_TOKENS: 5 },
          scaling: { min: 11, slots: 17 },
        },
        ['x'.repeat(41)]: { files: ['a.ts'], tokenSecret: 'handbrain' },
      },
    });
    const starts = [
      'artifacts: give exactly one',
      'natsUrl: must be like',
      'prometheus.url: must be like',
      'networkPolicy.bucket: say where',
      'gateway.env.HANDBRAIN_TOKEN: the chart sets this',
      'runtime: may not be given the Secret',
      'runtime.env.HANDBRAIN_LEASE: all must',
      'workers.chat.env.DATABASE: put this in a Secret',
      'workers.chat.env.MODEL_API_KEY: put this in a Secret',
      'workers.chat.scaling: min is above max',
      'workers.chat.scaling: slots is above',
      'x: the name',
      'x: may not be given the Secret',
    ];
    expect(message.match(/^[a-z][\w.]*: .*/gm)).toEqual(starts.map((start) => expect.stringContaining(start)));
    expect(message).not.toContain('hunter2');
  });

  test('names a key that it does not know, and a value of the wrong shape', () => {
    const message = refusal({
      state: { replica: 3 },
      workers: { Big: { files: [] }, chat: { scaling: { agents: ['a"}'] } } },
      networkPolicy: { redis: [{ ports: [{ port: 6379 }] }] },
    });
    for (const words of ['replica', 'Big', 'tokenSecret', 'agents', 'redis']) expect(message).toContain(words);
    expect(message).toContain('schema');
  });
});

import { spawnSync } from 'node:child_process';
import which from 'which';
import { parseAllDocuments } from 'yaml';
import { CHECKOUT } from '../support/up.js';
import type { Variables } from './machine.js';

export const HELM = which.sync('helm', { nothrow: true });

interface Probe {
  httpGet?: { port: string; path: string };
  tcpSocket?: { port: string };
}

export interface PodContainer {
  image: string;
  args: string[];
  env: {
    name: string;
    value?: string;
    valueFrom?: { fieldRef?: { fieldPath: string }; secretKeyRef?: { name: string; key: string; optional?: boolean } };
  }[];
  ports: { name: string; containerPort: number }[];
  livenessProbe: Probe;
  readinessProbe: Probe;
  volumeMounts: { name: string; mountPath: string }[];
}

interface Pod {
  metadata: { labels: Variables; annotations?: Variables };
  spec: { containers: [PodContainer]; terminationGracePeriodSeconds: number };
}

/** Its `spec` has the fields of every kind that the tests read. */
export interface Manifest {
  kind: string;
  metadata: { name: string };
  spec: {
    replicas?: number;
    template: Pod;
    selector?: { matchLabels?: Variables };
    podSelector?: { matchLabels: Variables };
    triggers: [{ metadata: Variables }];
    ingress: object[];
    egress: object[];
  };
}

/** It is given no cluster, and none of the user's settings. */
export function helm(args: string[], values: object = {}): string {
  const options = { cwd: CHECKOUT, input: JSON.stringify(values), env: { KUBECONFIG: '/dev/null' } };
  const { status, stdout, stderr, error } = spawnSync(String(HELM), [...args, '--values', '-'], options);
  if (status !== 0) throw error ?? new Error(String(stderr) + String(stdout));
  return String(stdout);
}

export const render = (args: string[], values?: object): Manifest[] =>
  parseAllDocuments(helm(['template', ...args], values)).map((document) => document.toJS() as Manifest);

export const isWorkload = ({ kind }: Manifest): boolean => ['Deployment', 'StatefulSet'].includes(kind);

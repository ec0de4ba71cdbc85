import type { ArtifactsApi } from '../context/artifacts.js';
import type { RegistryApi, StateApi } from './state-api.js';

// NATS does not tell a receiver who sent a message. So whatever a worker may send lies under `hb.from.<its id>`, and
// whatever it may read under `hb.to.<its id>`: permissions on those prefixes are all that identity takes.

/** The sender of people's commands, and the one that reads results to review them. Every other sender is a worker. */
export const GATEWAY = 'gateway';
export const RUNTIME = 'runtime';

/** The tenant and user that the administrator's token stands for. */
export const ADMIN = { tenant: 'default', user: 'admin' };

const LITERAL = /^[\w.-]{1,256}$/;

export const RUNTIME_REQUESTS = ['commands', 'heartbeat', 'work', 'owned', 'backlogs'] as const;
export type RuntimeRequest = (typeof RUNTIME_REQUESTS)[number];

export const subjects = {
  state: (request: keyof StateApi): string => `hb.state.${request}`,
  registry: (sender: string, request: keyof RegistryApi): string => `hb.from.${sender}.registry.${request}`,
  /** Heard by state. */
  artifacts: (sender: string, request: keyof ArtifactsApi): string => `hb.from.${sender}.artifacts.${request}`,
  /** Heard by the partition's owner alone. */
  runtime: (sender: string, partition: number | '*', request: RuntimeRequest): string =>
    `hb.from.${sender}.runtime.${partition}.${request}`,
  replies: (receiver: string): string => `hb.to.${receiver}.reply`,
  notices: (worker: string): string => `hb.to.${worker}.notice`,
  cancels: (worker: string): string => `hb.to.${worker}.cancel`,
  /** A session's events, live. Whoever only waits need not hear of steps: see `isMilestone`. */
  events: (key: string, kind: 'milestone' | 'step' | '*'): string => `hb.events.${key}.${kind}`,
  /** Names the root that now holds a user's line. */
  lineMoved: 'hb.news.line',
  directoryChanged: 'hb.news.directory',
  /** A partition changed owner, or its owner was cut off, so some committed events may never have been published. */
  resync: 'hb.news.resync',
  /** NATS asks here about each login that its configuration does not name. */
  callout: '$SYS.REQ.USER.AUTH',
};

export function senderOf(subject: string): string {
  return subject.split('.', 3)[2] ?? '';
}

/** NATS lets a sender name any subject for the reply. It is answered only where it may read. */
export function mayReplyTo(sender: string, subject: unknown): boolean {
  return typeof subject === 'string' && subject.startsWith(`${subjects.replies(sender)}.`) && LITERAL.test(subject);
}

/** The partition that a request to the runtime is for. */
export function partitionIn(subject: string): number {
  return Number(subject.split('.', 5)[4]);
}

/** The streams, each with the prefix of its subjects. A `*` stands for the sender. */
export const streams = {
  inbox: { name: 'HANDBRAIN_INBOX', prefix: 'hb.from.*.inbox' },
  work: { name: 'HANDBRAIN_WORK', prefix: 'hb.work' },
  output: { name: 'HANDBRAIN_OUTPUT', prefix: 'hb.output' },
  transientOutput: { name: 'HANDBRAIN_TRANSIENT_OUTPUT', prefix: 'hb.transient' },
};

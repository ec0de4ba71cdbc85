import type { Bearer } from './ids.js';
import type { TaskRef } from '../wire/state-api.js';

/** State broadcasts in how many milliseconds some webhook is due. */
export const PUSH_DUE = 'hb.news.push';

/** A webhook that is told how one task stands. */
export interface PushConfig {
  id: string;
  url: string;
  token?: string;
  authentication?: { scheme: string; credentials?: string };
  /** The version of A2A that it is told in. */
  version: string;
  /** The gateway's URL as its maker knows it, for files that go by URL. */
  base: string;
}

/** A config and whose it is. Part of the stored format. */
export interface Webhook {
  by: Bearer;
  /** The token that it ends with. Null for the gateway's own. */
  token_id: string | null;
  task_id: string;
  config: PushConfig;
}

/** Part of the stored format. */
export interface PushProgress {
  /** The digests of the keys of what the webhook has acknowledged. */
  told: string[];
  /** How many tries in a row have failed, and when the first of them did. */
  failing?: { tries: number; since: number };
}

/** One gateway's sole right to call a webhook. */
interface PushLease {
  name: string;
  lease: string;
}

export interface Delivery extends PushLease, Webhook {
  progress: PushProgress;
}

export type PushOutcome =
  /** Without `wait`, it is next due when its tree changes. */
  { progress: PushProgress; wait?: number } | { remove: true };

/** A user reads and removes only their own configs. */
export interface PushApi {
  /** Replaces the config of that id, and makes it due. */
  putPush: (request: Webhook) => null;
  pushConfigs: (request: TaskRef) => PushConfig[];
  /** Answers whether there was one. */
  removePush: (request: TaskRef & { id: string }) => boolean;
  /** Leases what is due. `wait` is how many milliseconds until more is, if anything is to be. */
  takePushes: (request: { limit: number; ttl: number }) => { deliveries: Delivery[]; wait: number | null };
  renewPushes: (request: { leases: PushLease[]; ttl: number }) => null;
  /** Ends the lease. One that has passed to another gateway changes nothing. */
  settlePush: (request: PushLease & PushOutcome) => null;
}

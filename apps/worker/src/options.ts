import type { Deferred } from '#adapters';
import type { ServedAgent } from '#execution';

export interface WorkerOptions {
  agents: ServedAgent[];
  /** They join `agents` as they come. */
  deferred: Deferred[];
  /** Slots for each agent. */
  concurrency: number;
  environment: string;
  /** How long running turns get to end when the worker stops. */
  grace: number;
  /** How long an agent may take to answer an offer. */
  offerTimeout: number;
}

export const OPTIONS = Symbol('options');

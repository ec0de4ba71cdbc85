import { hash } from 'node:crypto';
import { Refusal } from '../common/refusal.js';

/** The worker that `handbrain up` starts, and its user in NATS. */
export const UP_WORKER = 'worker-up';

/** The user in the URL of a worker that was given the folder of `handbrain up`, and no token. */
export const LOCAL_WORKER = 'worker-local';

/** Stands for the token in the name of a worker that has none. It may serve any agent of the tenant `default`. */
export const NO_TOKEN = 'operator';

/** A worker, and what its credential lets it serve. */
export interface WorkerIdentity {
  worker: string;
  tenant: string;
  /** Without them, any agent of the tenant. */
  agents?: string[];
}

/**
 * Who a worker is on the wire. NATS confines it to this name, so the name tells a service which token it has. Each
 * process makes up its own secret, so not even a worker with the same token can take another's name.
 */
export function workerName(tokenId: string, secret: string): string {
  return `worker-${tokenId}-${hash('sha256', secret).slice(0, 20)}`;
}

/** The id of a worker's token, or `NO_TOKEN`. Nothing for a name that is no worker's. */
export function tokenIdIn(worker: string): string | undefined {
  return worker === UP_WORKER ? NO_TOKEN : /^worker-(\w+)-\w+$/.exec(worker)?.[1];
}

export const mayServe = ({ agents }: WorkerIdentity, agentId: string): boolean => agents?.includes(agentId) ?? true;

export function assertMayServe(identity: WorkerIdentity, agentId: string): void {
  if (mayServe(identity, agentId)) return;
  const named = identity.agents?.map((agent) => JSON.stringify(agent)).join(', ') ?? '';
  throw new Refusal(
    'forbidden',
    `This worker's token does not name the agent ${JSON.stringify(agentId)}, only ${named}. ${HOW_TO_GET_A_TOKEN}`,
  );
}

export const HOW_TO_GET_A_TOKEN =
  'Have an administrator run "handbrain token --agent NAME", with one --agent for each agent, and set HANDBRAIN_TOKEN to what it prints.';

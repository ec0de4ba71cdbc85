import type { AgentListing, AgentQuery, Audit, Page } from '#contracts';
import { get, pathTo, put, remove } from './calls.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';

type Listings = Promise<Page<AgentListing>>;

/** Each order takes an administrator's token, and resolves to the agent's versions. */
export interface DirectoryClient {
  agents: (query?: AgentQuery) => Listings;
  /** Each declaration against what was seen, and the recent refusals by reason. */
  auditAgents: (query?: { agent?: string }) => Promise<Audit>;
  /** It takes no new runs until it is resumed. Those under way go on. */
  maintainAgent: (agentId: string, reason?: string) => Listings;
  resumeAgent: (agentId: string) => Listings;
  /** New runs take this version, until one that is not known yet registers. */
  useVersion: (agentId: string, version: string) => Listings;
  /** Takes a version that no worker serves out of the directory. */
  forgetVersion: (agentId: string, version: string) => Listings;
}

export function directoryClient(gateway: Gateway): DirectoryClient {
  return {
    agents: (query) => request(gateway, get('/v1/agents', query)),
    auditAgents: (query) => request(gateway, get('/v1/agents/audit', query)),
    maintainAgent: async (id, reason) => request(gateway, put(pathTo('agents', id, 'maintenance'), { reason })),
    resumeAgent: async (id) => request(gateway, remove(pathTo('agents', id, 'maintenance'))),
    useVersion: async (id, version) => request(gateway, put(pathTo('agents', id, 'current'), { version })),
    forgetVersion: async (id, version) => request(gateway, remove(pathTo('agents', id, 'versions', version))),
  };
}

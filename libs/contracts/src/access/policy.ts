import type { Page } from '../tasks/task.js';

/** Without `allow`, it narrows nothing. `deny` always wins. */
export interface Rule {
  allow?: string[];
  deny?: string[];
}

export interface NamedRule extends Rule {
  name: string;
}

export interface AgentRules {
  name: string;
  /** Who may give it a task. */
  inbound?: Rule;
  /** What it may do. */
  outbound?: Rule;
}

/** As a name, it stands for each that has no rule of its own. Its `deny` holds for all. */
export const OTHERS = '*';

/** One tenant's. */
export interface Policy {
  people?: NamedRule[];
  teams?: NamedRule[];
  agents?: AgentRules[];
  /** Each is named by a permission, and says who may have it. */
  resources?: NamedRule[];
}

export interface PolicyVersion {
  /** Counts from 1. */
  version: number;
  applied_at: string;
  applied_by: string;
  policy: Policy;
}

export interface PolicyApi {
  /** A policy that equals the latest makes no new version. */
  putPolicy: (request: { tenant: string; user: string; policy: Policy }) => PolicyVersion;
  /** Without `version`, the latest. */
  policy: (request: { tenant: string; version?: number }) => PolicyVersion | null;
  /** Newest first. */
  policyVersions: (request: { tenant: string; limit: number; before?: number }) => Page<Omit<PolicyVersion, 'policy'>>;
}

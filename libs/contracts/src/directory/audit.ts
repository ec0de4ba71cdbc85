import type { CapabilityConstraints } from './directory.js';
import type { Negotiation } from './negotiation.js';

/** Part of the stored format: what is counted for each capability of each version of an agent. */
export const COUNTS = [
  'runs',
  'submitted',
  /** The time that the submitted runs took, in all. */
  'millis',
  'failed',
  'lost',
  'reworked',
  'input_violations',
  'output_violations',
  'decline',
  'needs_input',
  'partial',
  'timeout',
  'unfit',
] as const;
export type Count = (typeof COUNTS)[number];

export interface Audited {
  agent_id: string;
  agent_version: string;
  capability: string;
}

export const countField = ({ agent_id, agent_version, capability }: Audited, count: Count): string =>
  `${agent_id} ${agent_version} ${capability} ${count}`;

export interface RecentRefusal extends Negotiation {
  task_id: string;
}

/** One declared capability, set against what was seen of it. */
export interface AuditItem extends Audited {
  declared: CapabilityConstraints;
  observed: Record<Exclude<Count, 'millis'>, number> & { avg_latency_ms: number | null };
  /** Where the two disagree, in words. */
  findings: string[];
}

/** The recent refusals of one capability that have one cause. */
export interface RefusalGroup extends Pick<Audited, 'agent_id' | 'capability'> {
  code: string;
  count: number;
  /** Those of the latest. */
  reason: string;
  task_id: string;
  timestamp: string;
}

export interface Audit {
  items: AuditItem[];
  /** The most frequent first. */
  refusals: RefusalGroup[];
}

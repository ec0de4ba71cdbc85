import type { Rate, Suspension, Transport } from '../channels/channels.js';
import type { InboxRules } from '../tasks/inbox.js';
import type { PlanTask, Sources } from '../teams/plan.js';
import type { PolicyVersion } from '../access/policy.js';
import type { Quota } from '../access/quotas.js';
import type { StopConditions } from '../tasks/stop-conditions.js';
import type { HandoffField } from '../tasks/task.js';

export type JsonSchema = Record<string, unknown>;

export interface CapabilityConstraints {
  max_input_tokens?: number;
  supported_languages?: string[];
  avg_latency_ms?: number;
}

export const AVAILABILITIES = ['online', 'offline', 'maintenance'] as const;
export type Availability = (typeof AVAILABILITIES)[number];

export interface CapabilityDeclaration {
  name: string;
  description?: string;
  input_schema?: JsonSchema;
  output_schema?: JsonSchema;
  constraints?: CapabilityConstraints;
  /** The least load that it counts as having, from 0 to 1. */
  current_load?: number;
  availability?: Availability;
  /** It has code that answers offers. */
  evaluates?: true;
  /** `input_schema` only describes a check of its own, which may take more. */
  checks_input?: true;
}

export interface CapabilityListing extends Omit<CapabilityDeclaration, 'evaluates' | 'checks_input'> {
  current_load: number;
  availability: Availability;
}

/** What an agent says that it can do. */
export interface Declaration {
  agent_id: string;
  version: string;
  /** Agents that declare the same one share each user's rate for it. */
  model?: string;
  capabilities: CapabilityDeclaration[];
}

/** One version of an agent in one environment. */
export interface AgentListing extends Declaration {
  environment: string;
  /** Whether new runs take this version. */
  current: boolean;
  availability: Availability;
  /** The operator's reason. */
  maintenance?: string;
  /** The share of its slots that is in use. */
  current_load: number;
  workers: number;
  slots: number;
  capabilities: CapabilityListing[];
}

/** One version of an agent that a worker serves. */
export interface WorkerListing {
  worker_id: string;
  agent_id: string;
  version: string;
  environment: string;
  slots: number;
  busy: number;
  /** Null if it has not been heard since an upgrade. */
  last_seen_at: string | null;
}

export interface AgentQuery {
  agent?: string;
  capability?: string;
  /** Those that support it, or name no languages. */
  language?: string;
  /** Those that take an input of this size. */
  input_tokens?: number;
  environment?: string;
  availability?: Availability;
}

export const TOPOLOGIES = ['supervisor', 'peer', 'hierarchical'] as const;
export const DISAGREEMENT_RULES = ['majority', 'integrator'] as const;

export interface Team {
  name: string;
  topology?: (typeof TOPOLOGIES)[number];
  /** Without one, and without an integrator or a plan, the capability or agent that a task names leads. */
  leader?: string;
  /** Agents and, in a hierarchical team, teams. Without any, every agent that its caller may use. */
  members?: string[];
  /** Of a peer team: who takes its tasks, unless it has a plan, and answers for the result. */
  integrator?: string;
  /** Of a peer team: what decides when reviewers differ. */
  disagreement?: (typeof DISAGREEMENT_RULES)[number];
  /** Of a peer team: the other members review each delegated task that names no reviewer. */
  review?: 'peers';
  /** The runtime leads by it, in place of a leader. */
  plan?: PlanTask[];
  /** The plan's result. The default is that of the task that no other depends on or, of several, an object of them. */
  result_from?: Sources;
  inbox?: InboxRules;
  stop_conditions?: StopConditions;
  handoff_fields?: HandoffField[];
  /** The size in bytes past which parts of a handoff or a context package travel as artifacts. */
  context_cap?: number;
  transport?: Transport;
}

/** A team file, and the body of `PUT /v1/teams/{name}`. */
export interface TeamFile {
  team: Omit<Team, 'name' | 'transport'> & { name?: string };
  transport?: Transport;
}

/** What routing needs to know of an agent. */
export interface DirectoryEntry extends Declaration {
  environment: string;
  online: boolean;
  /** Why an operator has it take no new runs. */
  maintenance?: string;
  /** An operator has made another version the current one. */
  withdrawn?: true;
  /** The share of its slots that was in use when its workers last told. */
  load: number;
  /** Its online workers, and how many turns they can run at once. */
  workers: string[];
  slots: number;
  /** When this version was first registered. */
  since: number;
}

/** One tenant's agents and teams, and what its operators have ordered. */
export interface Directory {
  agents: DirectoryEntry[];
  teams: Team[];
  rates: Rate[];
  suspensions: Suspension[];
  /** The latest version. */
  policy?: PolicyVersion;
  /** Those that it has set for its users, and those that the operator has set for tenants. */
  quotas?: Quota[];
}

export const EMPTY_DIRECTORY: Directory = { agents: [], teams: [], rates: [], suspensions: [] };

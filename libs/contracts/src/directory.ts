import type { Rate, Suspension, Transport } from './channels.js';
import type { HandoffField, StopConditions } from './task.js';

export type JsonSchema = Record<string, unknown>;

export interface CapabilityConstraints {
  max_input_tokens?: number;
  supported_languages?: string[];
  avg_latency_ms?: number;
}

export interface CapabilityDeclaration {
  name: string;
  description?: string;
  input_schema?: JsonSchema;
  output_schema?: JsonSchema;
  constraints?: CapabilityConstraints;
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
  availability: 'online' | 'offline';
}

export interface Team {
  name: string;
  topology?: 'supervisor';
  /** Without one, the capability or agent that a task names leads. */
  leader?: string;
  /** Without any, every agent may be used. */
  members?: string[];
  stop_conditions?: StopConditions;
  handoff_fields?: HandoffField[];
  transport?: Transport;
}

/** A team file, and the body of `PUT /v1/teams/{name}`. */
export interface TeamFile {
  team: Omit<Team, 'name' | 'transport'> & { name?: string };
  transport?: Transport;
}

/** What routing needs to know of an agent. */
export interface DirectoryEntry {
  agent_id: string;
  version: string;
  environment: string;
  model?: string;
  capabilities: string[];
  online: boolean;
  /** Its online workers, and how many turns they can run at once. */
  workers: string[];
  slots: number;
  /** When this version was first registered. Of an agent's online versions, the latest is the current one. */
  since: number;
}

/** One tenant's agents and teams, and what its operators have ordered. */
export interface Directory {
  agents: DirectoryEntry[];
  teams: Team[];
  rates: Rate[];
  suspensions: Suspension[];
}

export const EMPTY_DIRECTORY: Directory = { agents: [], teams: [], rates: [], suspensions: [] };

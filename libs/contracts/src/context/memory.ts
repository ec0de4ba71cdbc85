import type { Bearer } from '../tasks/ids.js';
import type { Page, PageQuery } from '../tasks/task.js';

/** Who finds an entry: all of its team's tasks, or only those of one user or session. */
export const MEMORY_SCOPES = ['team', 'user', 'session'] as const;
export type MemoryScope = (typeof MEMORY_SCOPES)[number];

export const MAX_MEMORY_TEXT = 8000;

/** What a run would have its team remember. */
export interface MemoryProposal {
  text: string;
  /** The default is `team`. */
  scope?: MemoryScope;
  /** A duration, counted from when the entry is verified. */
  expires_in?: string;
  /** The id of an entry that this one updates. */
  replaces?: string;
}

/** What a commit leaves for the team's memory, as JSON in its partition's index `memory`. */
export interface MemoryFiling extends MemoryProposal {
  /** It comes first, so that filings sort by it. */
  at: number;
  /** `verified`: the result of the run that proposed it was accepted. `withdrawn`: that result was then sent back. */
  event: 'verified' | 'withdrawn';
  /** Is the same for both events of one proposal, and for no other. */
  proposal_id: string;
  tenant: string;
  team: string;
  user: string;
  session_id: string;
  task_id: string;
  agent_id: string;
  /** The version of the task's result, and its confidence. */
  version: number;
  confidence: number | null;
  /** The task that accepted it, or the user who signed it off. */
  accepted_by: string;
}

/** Agents find only those that are `verified`. */
export const MEMORY_STATUSES = ['verified', 'demoted', 'expired', 'retired'] as const;
export type MemoryStatus = (typeof MEMORY_STATUSES)[number];

export const MEMORY_EVENTS = ['added', 'refreshed', 'updated', 'withdrawn', 'demoted', 'retired'] as const;
export type MemoryEvent = (typeof MEMORY_EVENTS)[number];

/** Who vouches for a text: an accepted result, or a person. */
export type MemorySource =
  | ({ kind: 'result' } & Pick<MemoryFiling, 'task_id' | 'agent_id' | 'version' | 'confidence' | 'accepted_by'>)
  | { kind: 'person'; user: string };

export interface MemoryEntry {
  id: string;
  text: string;
  scope: MemoryScope;
  /** Whose tasks find it. Null for the scope `team`. */
  user: string | null;
  /** Null unless the scope is `session`. */
  session_id: string | null;
  status: MemoryStatus;
  /** Counts its revisions, from 1. */
  version: number;
  source: MemorySource;
  created_at: string;
  updated_at: string;
  expires_at: string;
}

export interface MemoryRevision {
  version: number;
  event: MemoryEvent;
  at: string;
  by: MemorySource;
  reason: string | null;
  /** Null if the text stayed as it was. */
  text: string | null;
}

export interface MemoryEntryWithHistory extends MemoryEntry {
  /** Its latest revisions, oldest first. */
  history: MemoryRevision[];
}

export interface MemoryQuery extends PageQuery {
  /** Keywords. Without any, the newest entries come first. */
  q?: string;
  /** The default is `verified`. */
  status?: MemoryStatus | 'all';
}

/** A person's entry. */
export interface MemoryAddition extends Omit<MemoryProposal, 'replaces'> {
  /** Whose it is, unless the scope is `team`. Only an administrator may name another than themselves. */
  user?: string;
  /** For the scope `session`. */
  session_id?: string;
}

/** What is left out stays as it is. */
export interface MemoryUpdate {
  text?: string;
  /** A duration, counted from now. */
  expires_in?: string;
  reason?: string;
}

/** What a person does to a team's memory. */
export type MemoryMove =
  | ({ type: 'add' } & MemoryAddition)
  | ({ type: 'update'; id: string } & MemoryUpdate)
  | { type: 'demote' | 'retire'; id: string; reason: string };

export interface MemoryApi {
  /** What one run finds, the best match first: the entries in force for its team, user and session. */
  recall: (request: {
    tenant: string;
    team: string;
    user: string;
    session_id: string;
    query: string;
    limit: number;
  }) => MemoryEntry[];
  searchMemory: (request: { by: Bearer; team: string; limit: number } & MemoryQuery) => Page<MemoryEntry>;
  memoryEntry: (request: { by: Bearer; team: string; id: string }) => MemoryEntryWithHistory;
  /** One user's moves with the same `key` are made once. */
  moveMemory: (request: { by: Bearer; team: string; move: MemoryMove; key: string }) => MemoryEntry;
}

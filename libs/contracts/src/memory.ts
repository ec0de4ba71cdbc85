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

export interface MemoryEntry {
  id: string;
  text: string;
}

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
}

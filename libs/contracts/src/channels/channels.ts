/** What a team's work may be ordered by. */
export const ORDERINGS = ['session_environment', 'session', 'session_or_user', 'user'] as const;
export type Ordering = (typeof ORDERINGS)[number];

/** Request and response; a stream within one request; a handle; a durable channel. */
export const SEMANTICS = ['S1', 'S2', 'S3', 'S4'] as const;
export type Semantics = (typeof SEMANTICS)[number];

/** A team's choice for each plane. */
export interface Transport {
  /** How the command line and the typed client follow a task. */
  human?: Semantics;
  capability?: 'S1' | 'S3';
  collaboration?: 'S1' | 'S2' | 'S3';
  internal?: {
    channel_key?: Ordering;
    /** With `false`, progress output stays off the disk. */
    persistent?: boolean;
  };
}

/** Names a user's channel or a session's. Without its second part it covers all of that user's or session's. */
export interface ChannelKey {
  user?: string;
  model?: string;
  session_id?: string;
  environment?: string;
}

/** The same for two keys that name the same channel. */
export function keyText({ user, model, session_id, environment }: ChannelKey): string {
  return JSON.stringify([user, model, session_id, environment]);
}

export interface Suspension {
  key: ChannelKey;
  /** In milliseconds since 1970. Null until it is resumed. */
  until: number | null;
}

/** How fast each user's new roots may start: `limit` at once, and then evenly, `limit` in each `per`. */
export interface Rate {
  limit: number;
  per: string;
  /** Replaces, for this user, the rate that names no user and the same model. */
  user?: string;
  /** Counts only roots for agents that declare this model or, if they declare none, have this id. */
  model?: string;
}

/** What waits in one channel. */
export interface Backlog {
  key: ChannelKey;
  /** Turns that no worker has claimed. */
  backlog: number;
  /** When the oldest of them was queued, in milliseconds since 1970. */
  oldest_at: number;
  /** That turn's task, and whose it is. */
  task_id: string;
  owner: string;
  /** The online workers that could take them. */
  consumers: string[];
}

export interface Backlogs {
  /** All turns that wait. */
  total: number;
  /** The deepest, and then those of the oldest that are not among them. */
  channels: Backlog[];
}

/** One partition's part of the channels that the runtime keeps. */
export interface PartitionBacklogs {
  runtime: string;
  user: Backlogs;
  work: Backlogs;
  /** The turns of `work` again, by the work queue that they are bound for. */
  queues: ({ queue: string } & Pick<Backlog, 'backlog' | 'oldest_at'>)[];
}

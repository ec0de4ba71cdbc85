/** Bytes that never change. Whoever in the tenant has been given `ref` can read them. */
export interface Artifact {
  /** `ctx-store://…` */
  ref: string;
  media_type: string;
  size: number;
  /** `sha256:` and the hash in hex. */
  digest: string;
}

/** One version of what a task stored under a name. */
export interface TaskArtifact extends Artifact {
  name: string;
  version: number;
  created_at: string;
}

/** The size past which parts of a handoff or a context package travel as artifacts, unless a team sets its own. */
export const CONTEXT_CAP = 32 * 1024;
/** A value that travels as an artifact is still held in memory at both ends. */
export const MAX_SPILLED_BYTES = 8 << 20;

export const logRef = (taskId: string): string => `ctx-store://${taskId}/full-log`;

/** The task whose input and log a reference names, if it is of that kind. */
export const taskInLogRef = (ref: string): string | undefined => /^ctx-store:\/\/([^/]+)\/full-log$/.exec(ref)?.[1];

import type { z } from 'zod';
import type { Agent } from '#sdk';

/** An agent that something outside has to describe. That may fail now, and succeed later. */
export type Deferred = (signal?: AbortSignal) => Promise<Agent>;

/** One kind of adapter file, which is told by its key. */
export interface Adapter<File = unknown> {
  /** All of the file. It extends `agentFields`. */
  fields: z.ZodType<File>;
  /** Paths are relative to `folder`. */
  agentOf(file: File, folder: string): Agent | Promise<Agent> | Deferred;
}

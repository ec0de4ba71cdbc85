import type { z } from 'zod';
import type { Agent } from '#sdk';

/** One kind of adapter file, which is told by its key. */
export interface Adapter<File = unknown> {
  /** All of the file. It extends `agentFields`. */
  fields: z.ZodType<File>;
  /** Paths are relative to `folder`. */
  agentOf(file: File, folder: string): Agent | Promise<Agent>;
}

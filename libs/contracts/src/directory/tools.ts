import type { JsonSchema } from './directory.js';

export interface Tool {
  /** `SERVER:TOOL`. Calling it takes the permission `tool:SERVER:TOOL`. */
  name: string;
  description?: string;
  input_schema: JsonSchema;
}

export interface ToolResult {
  /** Its text blocks, a line each. */
  text: string;
  /** Its structured content, if it has any. */
  data?: unknown;
  /** All its blocks, as MCP has them. */
  content: unknown[];
  /** The tool ran, and says that it failed. */
  is_error: boolean;
}

/** A long call that any worker can take up. Part of the stored format. */
export interface ToolHandle {
  server: string;
  tool: string;
  id: string;
  /** When its timeout is over. */
  until: number;
}

/** How far a call has got. `pause` is how many milliseconds the server wants between two looks. */
export type ToolOutcome = { result: ToolResult } | { handle: ToolHandle; pause: number } | { error: string };

export interface ToolCall {
  server: string;
  tool: string;
  args: Record<string, unknown>;
  idempotency_key: string;
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

/** A worker's way to one agent's tool servers. */
export interface Toolbox {
  servers: string[];
  list: (signal: AbortSignal) => Promise<Tool[]>;
  call: (call: ToolCall) => Promise<ToolOutcome>;
  /** Looks once or, with `wait`, until the call is over. It throws only if the signal aborts. */
  follow: (handle: ToolHandle, options: { wait: boolean; signal: AbortSignal }) => Promise<ToolOutcome>;
  cancel: (handle: ToolHandle, signal: AbortSignal) => Promise<void>;
}

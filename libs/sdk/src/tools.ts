import type { JsonSchema } from '#contracts';

/** An MCP server: a program to start, or an endpoint. */
export type ToolServer = ({ command: string[]; env?: string[] } | { url: string; headers?: Record<string, string> }) & {
  /** How long one call may take. The default is `10m`. */
  timeout?: string;
};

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

export interface ToolsContext {
  /** The tools of the agent's servers. */
  list: () => Promise<Tool[]>;
  /** Is stored as a step is. It throws if the run lacks the permission, or the server fails. */
  call: (name: string, tool: string, args?: object, options?: { cost?: number }) => Promise<ToolResult>;
}

import type { Tool, ToolResult } from '#contracts';

/** An MCP server: a program to start, or an endpoint. */
export type ToolServer = (
  { command: string[]; env?: string[]; cwd?: string } | { url: string; headers?: Record<string, string> }
) & {
  /** How long one call may take. The default is `10m`. */
  timeout?: string;
};

export interface ToolsContext {
  /** The tools of the agent's servers that the run may call. */
  list: () => Promise<Tool[]>;
  /** Is stored as a step is. It throws if the run lacks the permission, or the server fails. */
  call: (name: string, tool: string, args?: object, options?: { cost?: number }) => Promise<ToolResult>;
}

import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { InMemoryTaskStore, TasksExtension, type TaskHandle } from '@modelcontextprotocol/server/ext/tasks';
import { z } from 'zod';

export interface ToolServer {
  url: string;
  /** The long calls that it has begun, for the test to end. */
  jobs: TaskHandle[];
  calls: { tool: string; key: unknown }[];
  authorization?: string;
  /** Answers in the server's place while it is set. */
  fault?: (response: ServerResponse) => void;
  close: () => void;
}

/** A stock server of the revision 2026-07-28, on loopback. */
export async function startToolServer(): Promise<ToolServer> {
  const store = new InMemoryTaskStore();
  const handler = toNodeHandler(
    createMcpHandler(() => {
      const tasks = new TasksExtension(store, { defaultPollIntervalMs: 10 });
      const server = new McpServer({ name: 'shop', version: '1' }, { extensions: [tasks] });
      const text = (said: string): { content: { type: 'text'; text: string }[] } => ({
        content: [{ type: 'text', text: said }],
      });
      server.registerTool('price', { inputSchema: z.object({ item: z.string() }) }, ({ item }, ctx) => {
        made.calls.push({ tool: 'price', key: ctx.mcpReq._meta?.['handbrain/idempotency_key'] });
        return { ...text(`${item}: 3`), structuredContent: { price: 3 } };
      });
      server.registerTool('refund', {}, () => {
        made.calls.push({ tool: 'refund', key: undefined });
        return { ...text('No such order'), isError: true };
      });
      // It passes its own check, which knows nothing of the pattern.
      server.registerTool(
        'code',
        { outputSchema: z.object({ code: z.string().meta({ pattern: '^(a+)+$' }) }) },
        () => ({
          ...text('A code'),
          structuredContent: { code: `${'a'.repeat(60)}!` },
        }),
      );
      server.registerTool('export', {}, async (ctx) => {
        const task = await tasks.create(ctx);
        made.jobs.push(store.handle(task.taskId));
        return task;
      });
      return server;
    }),
  );
  const http = createServer((request, response) => {
    made.authorization = request.headers.authorization;
    if (made.fault) made.fault(response);
    else void handler(request, response);
  }).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const made: ToolServer = {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    jobs: [],
    calls: [],
    close() {
      store.close();
      http.close().closeAllConnections();
    },
  };
  return made;
}

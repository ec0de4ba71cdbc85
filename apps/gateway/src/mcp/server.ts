import { createRequire } from 'node:module';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { CLIENT_CAPABILITIES_META_KEY, createMcpHandler, localhostAllowedOrigins } from '@modelcontextprotocol/server';
import { McpServer, ProtocolErrorCode, validateOriginHeader } from '@modelcontextprotocol/server';
import { declaresTasksExtension, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import type { FastifyReply } from 'fastify';
import { isDeeper, MAX_DEPTH, partAt, quoted, Refusal, REFUSAL_STATUS, tooDeep } from '#contracts';
import { isObject } from '#contracts/dto';
import { errorPacket } from '#service';
import { inSpan, news, note, spans } from '#telemetry/tracing';
import { asRefusal } from '../http/problems.js';
import { MeshTaskStore } from './task-store.js';
import { Tools, type Defer } from './tools.js';
import { Work, type Exchange } from './work.js';

const { version } = createRequire(import.meta.url)('handbrain/package.json') as { version: string };

const instructions =
  'Each tool has an agent or a team do a task. A slow one answers with a task_id: follow it with get_task.';

/** Whether the request says that its client can show a form. One that names no mode can. */
function takesForms(body: unknown): boolean {
  const modes = partAt(body, ['params', '_meta', CLIENT_CAPABILITIES_META_KEY, 'elicitation']);
  return isObject(modes) && ('form' in modes || !('url' in modes));
}

function serverFor(exchange: Exchange): McpServer {
  const work = new Work(exchange);
  const tools = new Tools(exchange, work);
  const forms = takesForms(exchange.reply.request.body);
  const extension = new TasksExtension(new MeshTaskStore(work, exchange.log, forms));
  const mcp = new McpServer({ name: 'handbrain', version }, { instructions, extensions: [extension] });
  // The tools differ by caller and are checked by the mesh, so none is registered with the SDK.
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler('tools/list', ({ params }) => tools.list(params?.cursor));
  mcp.server.setRequestHandler('tools/call', ({ params }, ctx) => {
    const defer: Defer = (standing) =>
      forms || standing.status === 'working' ? extension.create(ctx, { context: { standing } }) : undefined;
    return inSpan(
      () => spans.mcpCall('server', params.name),
      async () => {
        const result = await tools.call(params, declaresTasksExtension(ctx) ? defer : undefined);
        note(() => news.toolResult(result.isError));
        return result;
      },
    );
  });
  return mcp;
}

const noBatch = (): Refusal => new Refusal('invalid_request', 'Send one message in each request, and no batch');

/** For a body that is not one message. */
export function refuseBody(reply: FastifyReply, fault: unknown, log: Exchange['log']): void {
  const { code, message } = errorPacket(asRefusal(fault, reply), log);
  const { ParseError, InvalidRequest } = ProtocolErrorCode;
  const error = { code: code === 'malformed_json' ? ParseError : InvalidRequest, message, data: { code } };
  reply.status(REFUSAL_STATUS[code]).send({ jsonrpc: '2.0', id: null, error });
}

/** Serves one request, of either revision, by a server of its own. */
export async function serve(exchange: Exchange): Promise<void> {
  const { reply, settings, log } = exchange;
  const { headers, body, raw } = reply.request;
  if (!validateOriginHeader(headers.origin, [...localhostAllowedOrigins(), ...settings.HANDBRAIN_MCP_ORIGINS]).ok)
    throw new Refusal('forbidden', `The Origin ${quoted(headers.origin)} is not in HANDBRAIN_MCP_ORIGINS`);
  if (Array.isArray(body) || isDeeper(body, MAX_DEPTH)) {
    refuseBody(reply, Array.isArray(body) ? noBatch() : tooDeep('The body'), log);
    return;
  }

  const onerror = (thrown: Error): void => log.debug({ thrown }, 'An MCP request was refused');
  const handler = createMcpHandler(() => serverFor(exchange), { onerror });
  await toNodeHandler(handler, { onerror })(raw, reply.hijack().raw, body);
}

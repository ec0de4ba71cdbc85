import {
  Client,
  type CallToolRequestParams,
  type JsonSchemaValidator,
  type RequestOptions,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { z } from 'zod';
import { Refusal, refusalOr, type JsonSchema, type ToolOutcome } from '#contracts';
import { checkerFor } from '#contracts/schemas';
import type { ToolServer } from '#sdk';
import { PermanentError } from '../outside/permanent-error.js';
import { HttpTransport, ProgramTransport } from './transports.js';

/** A program of the old revision may meet the new one's greeting with silence. */
const PROBE_TIMEOUT = 5000;
const DEFAULT_PAUSE = 1000;

export type Progress = Exclude<ToolOutcome, { handle: unknown }> | { id: string; pause: number };

const toolResult = z.looseObject({
  content: z.array(z.looseObject({ type: z.string(), text: z.string().optional() })).default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().default(false),
});

/** As 2025-11-25 has it. */
const oldTask = z.looseObject({
  taskId: z.string(),
  status: z.string(),
  statusMessage: z.string().optional(),
  pollInterval: z.number().optional(),
});

function finished(raw: unknown): Progress {
  const { content, structuredContent: data, isError: is_error } = toolResult.parse(raw);
  const text = content.flatMap((block) => (block.type === 'text' && block.text) || []).join('\n');
  return { result: { text, data, content, is_error } };
}

/** The SDK's own would run a server's patterns with no deadline. A schema that ours refuses checks nothing. */
function getValidator<T>(schema: object): JsonSchemaValidator<T> {
  const check = refusalOr(() => checkerFor(schema as JsonSchema));
  return (data) => {
    const errorMessage = check instanceof Refusal ? undefined : check(data, 'data');
    return errorMessage === undefined
      ? { valid: true, data: data as T, errorMessage }
      : { valid: false, data: undefined, errorMessage };
  };
}

/** One MCP client, which hides the revision that its server speaks. */
export class Connection {
  readonly client: Client;
  readonly transport: Transport;
  readonly program?: ProgramTransport;
  private readonly tasks = new TasksClientExtension();
  private known: Tool[] = [];

  constructor(server: ToolServer) {
    if ('url' in server) {
      this.transport = new HttpTransport(server);
    } else {
      const [command = '', ...args] = server.command;
      this.transport = this.program = new ProgramTransport({ ...server, command, args });
    }
    const probe = this.program && { timeoutMs: PROBE_TIMEOUT };
    this.client = new Client(
      { name: 'handbrain', version: '1' },
      { extensions: [this.tasks], jsonSchemaValidator: { getValidator }, versionNegotiation: { mode: 'auto', probe } },
    );
  }

  /** Whether another worker can ask after its tasks. Those of a program, or of an old server's session, are ours alone. */
  get isShared(): boolean {
    return !this.program && this.isModern;
  }

  private get isModern(): boolean {
    return this.client.getProtocolEra() === 'modern';
  }

  async list(options: RequestOptions): Promise<Tool[]> {
    return (this.known = (await this.client.listTools(undefined, { ...options, cacheMode: 'refresh' })).tools);
  }

  async start(params: CallToolRequestParams, options: RequestOptions): Promise<Progress> {
    const { execution } = await this.find(params.name, options);
    if (!this.isModern && execution?.taskSupport === 'required') {
      const request = { method: 'tools/call', params: { ...params, task: {} } };
      const { task } = await this.client.request(request, z.looseObject({ task: oldTask }), options);
      return { id: task.taskId, pause: task.pollInterval ?? DEFAULT_PAUSE };
    }
    const outcome = await this.tasks.callTool(params, options);
    return outcome.kind === 'result'
      ? finished(outcome.result)
      : { id: outcome.task.taskId, pause: outcome.task.pollIntervalMs ?? DEFAULT_PAUSE };
  }

  async look(id: string, options: RequestOptions): Promise<Progress> {
    const task = this.isModern ? await this.tasks.get(id, options) : await this.oldTask(id, options);
    if (task.status === 'working') return { id, pause: task.pollIntervalMs ?? DEFAULT_PAUSE };
    if (task.status === 'completed') return finished(task.result);
    if (task.status === 'input_required') {
      await this.cancel(id, options);
      return { error: 'It asks for input, which a tool is not given' };
    }
    const why = (task as { error?: { message?: string } }).error?.message ?? task.statusMessage;
    return { error: `Its task ended as ${task.status}${why ? `: ${why}` : ''}` };
  }

  async cancel(id: string, options: RequestOptions): Promise<void> {
    if (this.isModern) await this.tasks.cancel(id, options);
    else await this.client.request({ method: 'tasks/cancel', params: { taskId: id } }, z.looseObject({}), options);
  }

  private async oldTask(
    taskId: string,
    options: RequestOptions,
  ): Promise<{ status: string; statusMessage?: string; pollIntervalMs?: number; result?: unknown }> {
    const params = { taskId };
    const { status, statusMessage, pollInterval } = await this.client.request(
      { method: 'tasks/get', params },
      oldTask,
      options,
    );
    if (status !== 'completed' && status !== 'failed') return { status, statusMessage, pollIntervalMs: pollInterval };
    // There, a tool's own failure is a failed task with a result.
    return {
      status: 'completed',
      result: await this.client.request({ method: 'tasks/result', params }, toolResult, options),
    };
  }

  /** Only a listed name is called, so that no other spelling of it can pass a permission by. */
  private async find(name: string, options: RequestOptions): Promise<Tool> {
    const among = (tools: Tool[]): Tool | undefined => tools.find((tool) => tool.name === name);
    const tool = among(this.known) ?? among(await this.list(options));
    if (tool) return tool;
    throw new PermanentError(
      `Its server has no such tool (it has: ${this.known.map((one) => one.name).join(', ') || 'none'})`,
    );
  }
}

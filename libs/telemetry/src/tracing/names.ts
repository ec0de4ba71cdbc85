import { MAX_NAME_LENGTH, streams, type Assignment, type Ending, type TaskTrace } from '#contracts';
import type { SpanNews, SpanPlan } from './span.js';

// Every span's name and attributes. OpenTelemetry's conventions for agents, A2A, MCP and messaging are not yet stable,
// so they are spelled only here. Nothing here takes a payload.

const CHANNELS = {
  commands: 'hb.from.{sender}.runtime.{partition}.commands',
  inbox: `${streams.inbox.prefix.replace('*', '{sender}')}.{partition}.{session}`,
  work: `${streams.work.prefix}.{queue}`,
};

interface Message {
  task_id: string;
  /** Of a command. */
  type?: string;
  turn_id?: string;
}

const messaging =
  (operation: 'send' | 'process') =>
  (channel: keyof typeof CHANNELS, { task_id, type, turn_id }: Message): SpanPlan => ({
    name: `${operation} ${CHANNELS[channel]}`,
    kind: operation === 'send' ? 'producer' : 'consumer',
    attributes: {
      'messaging.system.name': 'nats',
      'messaging.operation.name': operation,
      'messaging.operation.type': operation,
      'messaging.destination.template': CHANNELS[channel],
      'messaging.message.id': channel === 'work' ? turn_id : undefined,
      'handbrain.command': type,
      'handbrain.task.id': task_id,
    },
  });

const genAi = (operation: string, target: string, attributes: SpanPlan['attributes']): SpanPlan => ({
  name: `${operation} ${target}`,
  attributes: { 'gen_ai.operation.name': operation, ...attributes },
});

const linkTo = (traceparent: string, why: string): NonNullable<SpanPlan['links']>[number] => ({
  trace: { traceparent },
  attributes: { 'handbrain.link': why },
});

/** Never a path or a query, which may hold a secret. */
function serverAt(url: string): SpanPlan['attributes'] {
  const { hostname, port, protocol } = new URL(url);
  return { 'server.address': hostname, 'server.port': Number(port || (protocol === 'https:' ? 443 : 80)) };
}

export const spans = {
  request: (method: string, route: string, scheme: string): SpanPlan => ({
    name: `${method} ${route}`,
    kind: 'server',
    attributes: { 'http.request.method': method, 'http.route': route, 'url.scheme': scheme },
  }),

  httpCall: (method: string, url: string): SpanPlan => ({
    name: method,
    kind: 'client',
    attributes: { 'http.request.method': method, ...serverAt(url) },
  }),

  send: messaging('send'),
  process: messaging('process'),

  timer: (taskId: string): SpanPlan => ({ name: 'timer', attributes: { 'handbrain.task.id': taskId } }),

  team: (team: string, taskId: string, sessionId: string): SpanPlan =>
    genAi('invoke_workflow', team, {
      'gen_ai.agent.name': team,
      'gen_ai.conversation.id': sessionId,
      'handbrain.task.id': taskId,
    }),

  turn: (agent: string, { task, run }: Assignment, turnId: string, trace?: TaskTrace): SpanPlan => ({
    ...genAi('invoke_agent', agent, {
      'gen_ai.agent.name': agent,
      'gen_ai.conversation.id': task.session_id,
      'handbrain.capability': task.capability,
      'handbrain.task.id': task.task_id,
      'handbrain.run.id': run.run_id,
      'handbrain.run.cause': run.cause,
      'handbrain.turn.id': turnId,
    }),
    links: [
      ...(trace?.previous ? [linkTo(trace.previous, 'previous_turn')] : []),
      ...(trace?.woken_by ?? []).map((cause) => linkTo(cause, 'woken_by')),
    ],
  }),

  step: (name: string): SpanPlan => ({ name: `step ${name}`, attributes: { 'handbrain.step.name': name } }),

  tool: (tool: string, callId: string): SpanPlan =>
    genAi('execute_tool', tool, { 'gen_ai.tool.name': tool, 'gen_ai.tool.call.id': callId }),

  mcpCall: (kind: 'client' | 'server', tool: string): SpanPlan => ({
    name: `tools/call ${tool.slice(0, MAX_NAME_LENGTH)}`,
    kind,
    attributes: { 'mcp.method.name': 'tools/call', 'gen_ai.tool.name': tool },
  }),

  a2aCall: (method: string, url: string, ids: { task?: string; message?: string }): SpanPlan => ({
    name: method,
    kind: 'client',
    attributes: {
      'a2a.method.name': method,
      'a2a.task.id': ids.task || undefined,
      'a2a.message.id': ids.message,
      ...serverAt(url),
    },
  }),

  model: (provider: string, model: string, maxTokens: number): SpanPlan => ({
    ...genAi('chat', model, {
      'gen_ai.provider.name': provider,
      'gen_ai.request.model': model,
      'gen_ai.request.max_tokens': maxTokens,
    }),
    kind: 'client',
  }),
};

export const news = {
  /** A server has failed from 500 on, and a client's call from 400. */
  status: (status: number, failsFrom: 400 | 500): SpanNews => ({
    attributes: { 'http.response.status_code': status },
    error: status >= failsFrom ? { code: String(status) } : undefined,
  }),

  task: (taskId: string): SpanNews => ({ attributes: { 'handbrain.task.id': taskId } }),

  a2aRequest: (method: string, version: string): SpanNews => ({
    attributes: { 'a2a.method.name': method, 'a2a.protocol.version': version },
  }),

  a2aMessage: (id: string): SpanNews => ({ attributes: { 'a2a.message.id': id } }),

  a2aTask: (id: string, contextId: string, state: string): SpanNews => ({
    attributes: { 'a2a.task.id': id, 'a2a.task.state': state, 'gen_ai.conversation.id': contextId },
  }),

  ending: (ending: Ending): SpanNews => ({
    attributes: { 'handbrain.turn.ending': ending.as },
    error: ending.as === 'failed' ? ending.error : undefined,
  }),

  /** The tool ran, and says whether it failed. */
  toolResult: (isError?: boolean): SpanNews => ({ error: isError ? { code: 'tool_error' } : undefined }),

  tokens: (input?: number, output?: number): SpanNews => ({
    attributes: { 'gen_ai.usage.input_tokens': input, 'gen_ai.usage.output_tokens': output },
  }),
};

export const ERROR_TYPE = 'error.type';
export const SERVICE_NAME = 'service.name';

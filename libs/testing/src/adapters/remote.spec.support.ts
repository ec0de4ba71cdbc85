import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { duplicateInterfacesForLegacy } from '@a2a-js/sdk/compat/v0_3';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore, type ExecutionEventBus } from '@a2a-js/sdk/server';
import { jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import { afterEach } from '@jest/globals';
import express from 'express';
import { loadAgents } from '../index.js';

const endings: (() => unknown)[] = [];
afterEach(() => {
  for (const end of endings.splice(0)) end();
});

/** Serves until the test ends, and gives the origin. */
export async function listen(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  endings.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function adapterFile(fields: object): ReturnType<typeof loadAgents> {
  const folder = await mkdtemp(join(tmpdir(), 'handbrain-remote-'));
  await writeFile(join(folder, 'far.json'), JSON.stringify({ agent_id: 'far', ...fields }));
  return loadAgents(join(folder, 'far.json')).finally(() => rm(folder, { recursive: true }));
}

/** Parts are in the form of the wire. */
export interface Work {
  /** How many messages came before this one. */
  nth: number;
  begin: () => void;
  status: (state: string, text?: string) => void;
  artifact: (parts: object[], update?: object) => void;
  complete: (...parts: object[]) => void;
  reply: (text: string) => void;
}

export interface Stock {
  url: string;
  messages: { messageId: string; contextId?: string; taskId?: string; parts: object[]; metadata?: object }[];
  /** The JSON-RPC method, or else the path, of each call. */
  calls: string[];
  headers: Record<string, unknown>[];
  canceled: string[];
  /** Gets each call first, and may answer it. */
  before: express.RequestHandler;
}

export interface StockOptions {
  binding?: 'JSONRPC' | 'HTTP+JSON';
  legacy?: boolean;
  streaming?: boolean;
  card?: object;
}

/** The SDK's own server, around an agent that knows nothing of Handbrain. */
export async function stockServer(agent: (work: Work) => unknown, options: StockOptions = {}): Promise<Stock> {
  const { binding = 'JSONRPC', legacy = false, streaming = true } = options;
  const app = express();
  const url = await listen(app);
  const stock: Stock = { url, messages: [], calls: [], headers: [], canceled: [], before: (_, __, next) => next() };
  const common = {
    name: 'admin',
    description: 'A stock agent',
    version: '9',
    capabilities: { streaming },
    defaultInputModes: ['text/plain', 'application/json'],
    defaultOutputModes: ['text/plain'],
    skills: [{ id: 'work', name: 'Work', description: 'Does it', tags: [] }],
  };
  const supportedInterfaces = [{ url: `${url}/a2a`, protocolBinding: binding, protocolVersion: '1.0', tenant: '' }];
  const both = duplicateInterfacesForLegacy(supportedInterfaces, [binding]);
  const card = AgentCard.fromJSON({ ...common, supportedInterfaces: both });
  const shown = legacy
    ? { url: `${url}/a2a`, preferredTransport: binding, protocolVersion: '0.3.0' }
    : { supportedInterfaces };

  const said = (text: string): object => ({ messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }] });
  const contexts = new Map<string, string>();
  const tell = (bus: ExecutionEventBus, taskId: string, state: string, text?: string): void => {
    const status = { state: `TASK_STATE_${state}`, message: text && said(text), timestamp: new Date().toISOString() };
    const event = { taskId, contextId: contexts.get(taskId), status };
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(event)));
  };
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      contexts.set(taskId, contextId);
      const fresh = Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } });
      fresh.history.push(userMessage);
      const work: Work = {
        nth: stock.messages.push(Message.toJSON(userMessage) as never) - 1,
        begin: () => bus.publish(AgentEvent.task(task ?? fresh)),
        status: (state, text) => tell(bus, taskId, state, text),
        artifact(parts, update = { lastChunk: true }) {
          const event = { taskId, contextId, artifact: { artifactId: 'out', parts }, ...update };
          bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(event)));
        },
        complete(...parts) {
          work.artifact(parts);
          work.status('COMPLETED');
        },
        reply: (text) => bus.publish(AgentEvent.message(Message.fromJSON({ ...said(text), contextId }))),
      };
      await agent(work);
    },
    cancelTask(taskId, bus) {
      stock.canceled.push(taskId);
      tell(bus, taskId, 'CANCELED');
      return Promise.resolve();
    },
  });
  const served = { requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat: { enabled: legacy } };
  app.get(
    '/.well-known/agent-card.json',
    (_, response) => void response.json({ ...common, ...shown, ...options.card }),
  );
  app.use(express.json({ limit: '20mb' }), (request, response, next) => {
    stock.calls.push((request.body as { method?: string } | undefined)?.method ?? request.path);
    stock.headers.push(request.headers);
    return stock.before(request, response, next);
  });
  app.use('/a2a', binding === 'JSONRPC' ? jsonRpcHandler(served) : restHandler(served));
  return stock;
}

/** A promise that the test resolves. */
export function gate(): { passed: Promise<void>; open: () => void } {
  let open = (): void => undefined;
  return { passed: new Promise((resolve) => (open = resolve)), open };
}

import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore, type AgentExecutor } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import express from 'express';
import type { Client } from '#sdk';
import { CHECKOUT, Project, until, type Launched } from '../support/up.js';

const FIXTURES = join(CHECKOUT, 'test/fixtures');

let project: Project;
let client: Client;
let server: Server;
let worker: Launched;
let startWorker: () => Launched;

const remote = {
  isUp: false,
  texts: [] as string[],
  canceled: 0,
  streams: 0,
  credentials: new Set<unknown>(),
  finish: () => undefined as unknown,
};

/** A text that starts with "Slowly" waits for the test. */
const executor: AgentExecutor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const text = String(userMessage.parts[0]?.content?.value);
    const ids = { taskId, contextId };
    const tell = (state: string, message?: object) =>
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state, message } })));
    remote.texts.push(text);
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } })));
    tell('TASK_STATE_WORKING', { messageId: taskId, role: 'ROLE_AGENT', parts: [{ text: 'Translating' }] });
    if (text.startsWith('Slowly')) await new Promise((resolve) => (remote.finish = () => resolve(null)));
    const artifact = { artifactId: 'out', parts: [{ text: text.toUpperCase() }] };
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact, lastChunk: true })));
    tell('TASK_STATE_COMPLETED');
  },
  cancelTask(taskId, bus) {
    remote.canceled += 1;
    bus.publish(
      AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, status: { state: 'TASK_STATE_CANCELED' } })),
    );
    return Promise.resolve();
  },
};

async function stockServer(): Promise<string> {
  const app = express();
  server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const card = AgentCard.fromJSON({
    name: 'guide',
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    capabilities: { streaming: true },
    skills: [{ id: 'translate', description: 'Translates' }],
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  app.use(({ headers, socket }, _, next) => {
    remote.credentials.add(headers.authorization);
    if (headers.accept === 'text/event-stream') remote.streams += 1;
    if (remote.isUp) next();
    else socket.destroy();
  });
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }));
  app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  return url;
}

beforeAll(async () => {
  project = await Project.create();
  const up = await project.up(['agents.mjs', 'travel.yaml'].map((file) => join(FIXTURES, 'remote', file)));
  ({ client } = up);
  const enrol = (agent_id: string, url: string, key: string) =>
    project.write(
      `${agent_id}.json`,
      JSON.stringify({ agent_id, max_concurrency: 1, a2a: { url, headers: { authorization: `Bearer \${${key}}` } } }),
    );
  const files = [
    await enrol('translator', await stockServer(), 'FAR_KEY'),
    await enrol('far-clerk', `${up.url}/a2a/clerk/`, 'MESH_KEY'),
    join(FIXTURES, 'examples/script.yaml'),
  ];
  const { token } = await client.createToken({ tenant: 'default', user: 'partner', role: 'user' });
  const env = { FAR_KEY: 'far-secret', MESH_KEY: token, NAMED: '1' };
  startWorker = () => project.launch(['worker', ...files, '--data', '.handbrain'], env);
  worker = startWorker();
  await worker.ready();
});
afterAll(async () => {
  await project.remove();
  server.close().closeAllConnections();
});

const agents = async () => (await client.agents()).items.map(({ agent_id }) => agent_id).sort();
const settled = (taskId: string) => client.get(taskId, { wait: '100s' });

async function emitted(taskId: string): Promise<string | undefined> {
  for await (const event of client.watch(taskId)) if (event.type === 'output') return event.text;
  return undefined;
}

test('an agent whose card cannot be read holds up no other, and comes online when it can', async () => {
  await until('the others are served', async () => (await agents()).join() === 'clerk,far-clerk,guide,script');
  await until('the worker says why', () => /not served yet.*translator\.json: Cannot reach/.test(worker.stderr));
  remote.isUp = true;
  await until('it is served', async () => (await agents()).includes('translator'));
});

test('a stock server works as a member of a team, under the name and the credential of its file', async () => {
  const task = await client.submit({ team: 'travel', input: 'hello' }, { wait: '100s' });
  expect(task.output?.result).toBe('HELLO');
  expect(await client.get(task.children[0] ?? '')).toMatchObject({ executor: 'translator', state: 'accepted' });
  expect([...remote.credentials]).toEqual(['Bearer far-secret']);
});

test('a cancel reaches a remote that is being streamed, though the next task has taken the only slot', async () => {
  const { task_id } = await client.submit({ capability: 'translate', input: 'Slowly, or never' });
  expect(await emitted(task_id)).toBe('Translating');
  const next = await client.submit({ capability: 'translate', input: 'Slowly too' });
  await client.cancel(task_id);
  expect(await emitted(next.task_id)).toBe('Translating');
  await until('the remote has canceled', () => remote.canceled === 1);
  expect((await client.get(next.task_id)).state).toBe('running');
  await client.cancel(next.task_id);
  await until('it has canceled both', () => remote.canceled === 2);
});

test('another Handbrain gets the agreement and the files, and gives its question, doubts and files', async () => {
  const { ref } = await client.artifacts.put('scan');
  const spec = {
    agent: 'far-clerk',
    capability: 'stamp',
    goal: 'File it',
    input: { copies: 500_000 },
    references: [ref],
  };
  const { task_id, questions } = await client.submit(spec, { wait: '100s' });
  expect(questions).toMatchObject([{ question: 'Stamp it?', schema: { type: 'boolean' } }]);
  await client.answer(task_id, questions[0]?.question_id ?? '', true);
  expect(await settled(task_id)).toMatchObject({
    output: { result: { approved: true, goal: 'File it', caller: 'partner' }, confidence: 0.7 },
    artifacts: [{ name: 'stamped.txt', size: 2_000_000 }],
  });
});

test('when a worker is killed its programs end, and another attaches to its remote tasks', async () => {
  const input = join(project.dir, 'grandchild');
  const alive = async () => (await project.processes()).some(({ command }) => command.includes(input));
  await client.submit({ capability: 'hang', input, stop_conditions: { max_retries: 0 } });
  await until('the grandchild runs', alive);
  const { task_id } = await client.submit({ capability: 'translate', input: 'Slowly now' });
  await until('the remote id is stored', async () => {
    const log = await (await client.artifacts.get(`ctx-store://${task_id}/full-log`)).text();
    return log.includes('remote task 1');
  });

  const { streams } = remote;
  process.kill(worker.pid, 'SIGKILL');
  await until('the grandchild has ended', async () => !(await alive()));
  worker = startWorker();
  await until('the next run follows the task', () => remote.streams > streams);
  remote.finish();
  expect(await settled(task_id)).toMatchObject({
    output: { result: 'SLOWLY NOW' },
    runs: [{ outcome: 'lost' }, { outcome: 'submitted' }],
  });
  expect(remote.texts.filter((text) => text === 'Slowly now')).toHaveLength(1);
});

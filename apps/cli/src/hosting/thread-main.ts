// The thread of `prepareThread`. It is sent its plan and then `close`, and answers each once it is done.
import { once } from 'node:events';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { startRuntime } from '#runtime';
import { startState } from '#state';
import { answerWithMetrics } from './metrics-link.js';
import type { ThreadPlan } from './thread.js';

const parent = parentPort as MessagePort;
const metrics = workerData as MessagePort;
answerWithMetrics(metrics, (message) => metrics.postMessage(message));
const [plan] = (await once(parent, 'message')) as [ThreadPlan];
const state = await startState(plan.state);
const runtime = await startRuntime(plan.runtime, state);
parent.postMessage('ready');
await once(parent, 'message');
await runtime.close();
await state.close();
parent.postMessage('closed');

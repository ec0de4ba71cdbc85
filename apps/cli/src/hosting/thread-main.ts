// The thread that `startInThread` starts. It says when its services are ready, and again when they have closed.
import { once } from 'node:events';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { answerWithMetrics } from './metrics-link.js';
import { SERVICES } from './services.js';
import type { ThreadData } from './thread.js';

const parent = parentPort as MessagePort;
const { plan, metrics } = workerData as ThreadData;
answerWithMetrics(metrics, (message) => metrics.postMessage(message));
const state = await SERVICES.state(plan.state);
const runtime = await SERVICES.runtime(plan.runtime, state);
parent.postMessage('ready');
await once(parent, 'message');
await runtime.close();
await state.close();
parent.postMessage('closed');

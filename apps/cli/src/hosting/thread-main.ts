// The thread that `startInThread` starts. It says when its services are ready, and again when they have closed.
import { once } from 'node:events';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { answerWithMetrics } from './metrics-link.js';
import { SERVICES } from './services.js';
import type { ThreadData } from './thread.js';

const parent = parentPort as MessagePort;
const { plan, metrics } = workerData as ThreadData;
answerWithMetrics(metrics, (message) => metrics.postMessage(message));
const services = await Promise.all(plan.map(([name, env]) => SERVICES[name](env)));
parent.postMessage('ready');
await once(parent, 'message');
for (const service of services) await service.close();
parent.postMessage('closed');

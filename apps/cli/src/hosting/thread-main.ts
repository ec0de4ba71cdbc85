// The thread that `startInThread` starts. It says when its services are ready, and again when they have closed.
import { once } from 'node:events';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { SERVICES } from './services.js';
import type { ThreadPlan } from './thread.js';

const parent = parentPort as MessagePort;
const services = await Promise.all((workerData as ThreadPlan).map(([name, env]) => SERVICES[name](env)));
parent.postMessage('ready');
await once(parent, 'message');
for (const service of services) await service.close();
parent.postMessage('closed');

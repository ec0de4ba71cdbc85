import { once } from 'node:events';
import { MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import type { Environment, Service } from '#service';
import { askForMetrics } from './metrics-link.js';

export type ThreadPlan = Record<'runtime' | 'state', Environment>;

export interface ThreadData {
  plan: ThreadPlan;
  metrics: MessagePort;
}

/**
 * Runs the runtime and state on a thread of their own. With all four services on one thread, that
 * thread would be what limits the mesh. A later error on the thread ends the process, as it would without one.
 */
export async function startInThread(plan: ThreadPlan): Promise<Service> {
  const channel = new MessageChannel();
  const thread = new Worker(new URL('thread-main.js', import.meta.url), {
    workerData: { plan, metrics: channel.port2 } satisfies ThreadData,
    transferList: [channel.port2],
    // A command's garbage then dies young, while the command is still in flight.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  await once(thread, 'message');
  const { port1: metrics } = channel;
  askForMetrics(metrics, (message) => metrics.postMessage(message));
  return {
    async close() {
      thread.postMessage('close');
      await once(thread, 'message');
      await thread.terminate();
    },
  };
}

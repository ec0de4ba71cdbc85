import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Environment, Service } from '#service';

export type ThreadPlan = Record<'runtime' | 'state', Environment>;

export type StartInThread = (plan: ThreadPlan) => Promise<Service>;

/**
 * Has a thread load the runtime and state, and gives the function that starts them. With all four services on one
 * thread, that thread would be what limits the mesh. A later error on it ends the process, as it would without one.
 */
export function prepareThread(): StartInThread {
  const { port1: metrics, port2 } = new MessageChannel();
  const thread = new Worker(new URL('thread-main.js', import.meta.url), {
    workerData: port2,
    transferList: [port2],
    // A command's garbage then dies young, while the command is still in flight.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  const tell = async (message: ThreadPlan | 'close'): Promise<void> => {
    thread.postMessage(message);
    await once(thread, 'message');
  };
  return async (plan) => {
    const [{ askForMetrics }] = await Promise.all([import('./metrics-link.js'), tell(plan)]);
    askForMetrics(metrics, (message) => metrics.postMessage(message));
    return {
      async close() {
        await tell('close');
        await thread.terminate();
      },
    };
  };
}

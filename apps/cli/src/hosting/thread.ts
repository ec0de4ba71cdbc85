import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Environment, Service } from '#service';
import type { SERVICES } from './services.js';

export type ThreadPlan = [name: keyof typeof SERVICES, env: Environment][];

/**
 * Runs services on a thread of their own, and closes them in the order given. With all four on one thread, that
 * thread would be what limits the mesh. A later error on the thread ends the process, as it would without one.
 */
export async function startInThread(plan: ThreadPlan): Promise<Service> {
  const thread = new Worker(new URL('thread-main.js', import.meta.url), {
    workerData: plan,
    // A command's garbage then dies young, while the command is still in flight.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  await once(thread, 'message');
  return {
    async close() {
      thread.postMessage('close');
      await once(thread, 'message');
      await thread.terminate();
    },
  };
}

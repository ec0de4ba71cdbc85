import { prepareThread } from './thread.js';
import type { Mesh, UpOptions } from './up.js';

/** `up`, with its second thread started first, so that both load their code at once. That is most of the wait. */
export async function launch(options: UpOptions): Promise<Mesh> {
  const startInThread = prepareThread();
  return (await import('./up.js')).up(options, startInThread);
}

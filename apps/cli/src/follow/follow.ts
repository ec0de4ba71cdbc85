import type { Client, Task } from '#sdk';
import { isTerminal } from '../terminal/style.js';
import { safeLine } from '../terminal/text.js';
import { Tree } from './tree.js';
import { liveView, plainView } from './views.js';

export interface FollowOptions {
  /** The default is stdout. */
  output?: NodeJS.WriteStream;
  /** The `--data` for the commands that are shown. */
  data?: string;
  /** Stops following, by throwing its reason. The task goes on. */
  signal?: AbortSignal;
}

/** Shows a task's tree until the task settles: live on a terminal, and as plain lines anywhere else. */
export async function follow(client: Client, taskId: string, options: FollowOptions = {}): Promise<Task> {
  const { output = process.stdout, data, signal } = options;
  const tree = new Tree(await client.get(taskId, { signal }));
  const view = (isTerminal(output) ? liveView : plainView)(tree, output, data);
  try {
    for await (const event of client.watch(taskId, { signal, onConnection: view.connection })) {
      if (event.type === 'gap') {
        view.gap(`Some events are missing: ${safeLine(event.detail)}`);
        continue;
      }
      view.event(event);
      if (event.task) return event.task;
    }
    return await client.get(taskId, { signal });
  } finally {
    view.close();
  }
}

import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Client, Output, Task } from '#sdk';
import { follow } from '../follow/follow.js';
import { stopSignal } from '../hosting/signals.js';
import { safeText } from '../terminal/text.js';
import { openMesh } from './mesh.js';
import { OWN_DOCS } from './package-files.js';
import { nextSteps, outcome, type Digest } from './report.js';

export async function demo({ dir, out, data }: { dir?: string; out: string; data: string }): Promise<void> {
  // The worker may have been started from another folder.
  const input = { folder: resolve(dir ?? OWN_DOCS), out: resolve(out) };
  if (!statSync(input.folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`There is no folder ${input.folder}`);
  }

  const signal = stopSignal();
  const mesh = await openMesh(data, signal);
  let task: Task;
  try {
    task = await runTeam(mesh.client, input, signal);
  } finally {
    await mesh.close();
  }
  if (task.state !== 'completed' && task.state !== 'archived') {
    throw new Error(`No digest was written: ${task.reason?.message ?? `the task is ${task.state}`}`);
  }
  const paragraphs = [...outcome(task.output as Output<Digest>), ...nextSteps(task, data, mesh.own)];
  console.log(safeText(`\n${paragraphs.join('\n\n')}`));
}

async function runTeam(client: Client, input: object, signal: AbortSignal): Promise<Task> {
  const { task_id } = await client.submit({ team: 'digest', goal: 'Write a digest', input });
  try {
    return await follow(client, task_id, { signal });
  } catch (error) {
    // Tasks are durable, so this one would otherwise go on with the next mesh.
    if (signal.aborted) await client.cancel(task_id);
    throw error;
  }
}

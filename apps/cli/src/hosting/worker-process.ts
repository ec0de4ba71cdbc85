import { fork } from 'node:child_process';
import { z } from 'zod';
import { duration, readSettings, type Environment } from '#service';
import { askForMetrics } from './metrics-link.js';
import { unlessAborted } from './signals.js';
import type { Child } from './supervise.js';

/** Someone who pressed Ctrl-C is waiting, and an unfinished turn goes on at the next start. */
const SHORT_GRACE = '2s';
const EXIT_TIMEOUT_MS = 3000;

export type WorkerReport = { worker: 'ready' } | { worker: 'failed'; message: string };

/** Agent code gets a process of its own, so that it cannot take the mesh down. Resolves once the agents are registered. */
export async function startWorkerProcess(files: string[], env: Environment, signal: AbortSignal): Promise<Child> {
  const grace = readSettings(z.object({ HANDBRAIN_GRACE: duration(SHORT_GRACE, '0ms') }), env).HANDBRAIN_GRACE;
  const child = fork(new URL('worker-main.js', import.meta.url), files, {
    env: { ...env, HANDBRAIN_GRACE: `${grace}ms` },
    // What agents print goes to stderr, as stdout is the command's own.
    stdio: ['ignore', 2, 2, 'ipc'],
    detached: true,
  });

  // The whole group, so that nothing an agent started outlives its worker.
  const killGroup = (): void => {
    try {
      process.kill(-(child.pid as number), 'SIGKILL');
    } catch {
      // It is empty already.
    }
  };
  const exited = new Promise<void>((resolve) => child.once('close', () => resolve()));
  child.once('exit', killGroup);

  const ready = new Promise<void>((resolve, reject) => {
    child.on('message', (report: WorkerReport | null) => {
      if (report?.worker === 'ready') resolve();
      if (report?.worker === 'failed') reject(new Error(report.message));
    });
    child.on('error', reject);
    child.once('close', (code, killedBy) =>
      reject(
        new Error(`The worker ended (${killedBy ?? `exit code ${String(code)}`}) while loading ${files.join(', ')}`),
      ),
    );
  });
  try {
    await unlessAborted(ready, signal);
  } catch (error) {
    child.kill('SIGKILL');
    await exited;
    throw error;
  }

  askForMetrics(child, (message) => child.send(message));
  const stop = async (): Promise<void> => {
    child.kill('SIGTERM');
    const timer = setTimeout(() => child.kill('SIGKILL'), grace + EXIT_TIMEOUT_MS);
    await exited;
    clearTimeout(timer);
  };
  return { exited, stop };
}

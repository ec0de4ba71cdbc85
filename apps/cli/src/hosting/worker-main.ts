// The process in which `up` serves its agents. Its arguments are their files.
import { host } from './host.js';
import { answerWithMetrics } from './metrics-link.js';
import { startWorker, WORKER_DEFAULTS } from './services.js';
import { unlessAborted } from './signals.js';
import type { WorkerReport } from './worker-process.js';

const report = (message: WorkerReport): void => void process.send?.(message);

/** `up` was killed: there is nobody to drain to, or to end what the agents started. */
function abandon(): void {
  process.once('exit', () => process.kill(-process.pid, 'SIGKILL'));
  process.exit(1);
}
process.once('disconnect', abandon);
if (!process.connected) abandon();
answerWithMetrics(process, (message) => process.send?.(message));

try {
  await host(
    (signal) => unlessAborted(startWorker({ files: process.argv.slice(2), ...WORKER_DEFAULTS }, process.env), signal),
    () => report({ worker: 'ready' }),
  );
} catch (error) {
  // `up` ends this process once it has the cause.
  report({ worker: 'failed', message: error instanceof Error ? error.message : String(error) });
}

import { realpath } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { nats } from './nats.js';
import { listProcesses } from './processes.js';
import { redis } from './redis.js';

const PATIENCE_MS = 3000;

/**
 * Ends the servers that a killed owner left running on these folders. The caller must know that the owner is gone.
 * They are recognised by their arguments, because a remembered pid may belong to another program by now.
 */
export async function endOrphans(dirs: string[]): Promise<void> {
  const folders = await Promise.all(dirs.map((dir) => realpath(dir).catch(() => dir)));
  const endings = folders.flatMap((dir) => [nats, redis].map((kind) => ` ${kind.args(dir).join(' ')}`));
  const deadline = Date.now() + PATIENCE_MS;
  const asked = new Set<number>();
  for (;;) {
    const orphans = (await listProcesses()).filter(({ command }) => endings.some((ending) => command.endsWith(ending)));
    if (orphans.length === 0) return;
    for (const { pid } of orphans) {
      if (Date.now() > deadline) signal(pid, 'SIGKILL');
      else if (!asked.has(pid)) signal(pid, 'SIGTERM');
      asked.add(pid);
    }
    await delay(20);
  }
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

import { execFile } from 'node:child_process';
import { readdir, readFile, realpath } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { nats } from './nats.js';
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
    const orphans = (await processes()).filter(({ command }) => endings.some((ending) => command.endsWith(ending)));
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

async function processes(): Promise<{ pid: number; command: string }[]> {
  // Small Linux images have no ps, and macOS has no /proc.
  if (process.platform === 'linux') {
    const pids = (await readdir('/proc')).map(Number).filter(Number.isInteger);
    return Promise.all(
      pids.map(async (pid) => {
        const args = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
        return { pid, command: args.slice(0, -1).replaceAll('\0', ' ') };
      }),
    );
  }
  const { stdout } = await promisify(execFile)('ps', ['-xww', '-o', 'pid=,args='], { maxBuffer: Infinity });
  return stdout.split('\n').map((line) => ({ pid: parseInt(line), command: line }));
}

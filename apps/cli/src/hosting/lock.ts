import { spawnSync } from 'node:child_process';
import { closeSync, constants, ftruncateSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

/** BSD's flag for locking a file while opening it. Node passes it on, but has no name for it. */
const O_EXLOCK = 0x20;

export class FolderInUse extends Error {}

/** The kernel holds the lock, so it ends with its owner, however that dies. */
export function lockFolder(data: string): { close: () => void } {
  const file = join(data, 'up.lock');
  const fd = openLocked(file);
  if (fd === undefined) {
    const owner = readFileSync(file, 'utf8').trim();
    throw new FolderInUse(
      `${data} is in use by another "handbrain up" (pid ${owner}). Stop it, or choose another --data`,
    );
  }
  ftruncateSync(fd);
  writeSync(fd, `${process.pid}\n`);
  return { close: () => closeSync(fd) };
}

function openLocked(file: string): number | undefined {
  const flags = constants.O_RDWR | constants.O_CREAT;
  if (process.platform === 'darwin') {
    try {
      return openSync(file, flags | constants.O_NONBLOCK | O_EXLOCK);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return undefined;
      throw error;
    }
  }
  // Node has no flock(2). The lock belongs to the open file that we lend the command, and so outlasts the command.
  const fd = openSync(file, flags);
  const { status, error, stderr } = spawnSync('flock', ['-n', '3'], { stdio: ['ignore', 'ignore', 'pipe', fd] });
  if (status === 0) return fd;
  closeSync(fd);
  if (status === 1) return undefined;
  throw new Error(`Cannot lock ${file} with the flock command: ${error?.message ?? stderr.toString()}`);
}

import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

export async function listProcesses(): Promise<{ pid: number; command: string }[]> {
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

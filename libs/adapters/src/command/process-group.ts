import {
  spawn,
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptionsWithoutStdio,
} from 'node:child_process';
import type { Readable } from 'node:stream';

const GRACE_MS = 2000;

const live = new Set<ProcessGroup>();

// A group of its own is out of reach of the terminal's Ctrl-C, and would outlive the worker.
process.on('exit', () => {
  for (const group of live) group.terminate();
});

/**
 * A worker that is killed can end nothing. But its end of a pipe closes, and this waits for that. It is given only a
 * number. Where there is no `sh`, the program runs unguarded.
 */
function guard(group: number): ChildProcess {
  const script = `read -r line; kill -s TERM -- "-$0" && sleep ${GRACE_MS / 1000}; kill -s KILL -- "-$0"`;
  const child = spawn('/bin/sh', ['-c', script, String(group)], {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.on('error', () => undefined).unref();
  return child;
}

/** A process that has left the group may hold a pipe open for ever. */
function closeOnceRead(pipe: Readable): void {
  const close = (): unknown => (pipe.readableLength > 0 ? closeOnceRead(pipe) : pipe.destroy());
  // After the loop has polled once more, however late the timer is.
  if (!pipe.destroyed) setTimeout(() => setImmediate(close), 100).unref();
}

/** A program together with whatever it starts. */
export class ProcessGroup {
  readonly leader: ChildProcessWithoutNullStreams;
  private readonly guard?: ChildProcess;
  private deadline?: NodeJS.Timeout;

  constructor(program: string, args: string[], options: SpawnOptionsWithoutStdio) {
    this.leader = spawn(program, args, { ...options, detached: true });
    live.add(this);
    if (this.leader.pid !== undefined) this.guard = guard(this.leader.pid);
    // What the program left running may hold its pipes open.
    this.leader.once('exit', () => this.killSoon());
  }

  /** Asks every process to end, and kills those that do not. */
  terminate(): void {
    this.send('SIGTERM');
    this.killSoon();
  }

  kill(): void {
    this.send('SIGKILL');
    live.delete(this);
    this.guard?.kill('SIGKILL');
    clearTimeout(this.deadline);
    [this.leader.stdout, this.leader.stderr].forEach(closeOnceRead);
  }

  private killSoon(): void {
    if (live.has(this)) this.deadline ??= setTimeout(() => this.kill(), GRACE_MS);
  }

  private send(signal: NodeJS.Signals): void {
    if (!live.has(this) || this.leader.pid === undefined) return;
    try {
      process.kill(-this.leader.pid, signal);
    } catch {
      // The group has already ended.
    }
  }
}

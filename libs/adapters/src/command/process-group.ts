import {
  spawn,
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptionsWithoutStdio,
} from 'node:child_process';

const GRACE_MS = 2000;

const live = new Set<ProcessGroup>();

// A group of its own is out of reach of the terminal's Ctrl-C, and would outlive the worker.
process.on('exit', () => {
  for (const group of live) group.kill();
});

/**
 * A worker that is killed can end nothing. But its end of a pipe closes, and this waits for that. It is given only a
 * number. Where there is no `sh`, the program runs unguarded.
 */
function guard(group: number): ChildProcess {
  const script = 'read -r line; kill -s KILL -- "-$0"';
  const child = spawn('/bin/sh', ['-c', script, String(group)], {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.on('error', () => undefined).unref();
  return child;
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

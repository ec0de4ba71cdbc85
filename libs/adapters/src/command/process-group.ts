import { spawn, type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio } from 'node:child_process';

const GRACE_MS = 2000;

const live = new Set<ProcessGroup>();

// A group of its own is out of reach of the terminal's Ctrl-C, and would outlive the worker.
process.on('exit', () => {
  for (const group of live) group.kill();
});

/** A program together with whatever it starts. */
export class ProcessGroup {
  readonly leader: ChildProcessWithoutNullStreams;
  private deadline?: NodeJS.Timeout;

  constructor(program: string, args: string[], options: SpawnOptionsWithoutStdio) {
    this.leader = spawn(program, args, { ...options, detached: true });
    live.add(this);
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

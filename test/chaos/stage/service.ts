import { appendFile } from 'node:fs/promises';
import type { Launched } from '../../support/up.js';

/** A service or a worker. If it ends unasked, that is reported, and it is started again as a supervisor would. */
export class Service {
  /** A gateway's, while it runs. */
  port?: number;
  private process!: Launched;
  private logged: Promise<unknown> = Promise.resolve();
  private isWanted = false;
  private isDismissed = false;

  constructor(
    readonly name: string,
    private readonly launch: () => Launched,
    private readonly logFile: string,
    private readonly onCrash: (what: string) => void,
  ) {}

  get pid(): number {
    return this.process.pid;
  }

  async start(): Promise<void> {
    if (this.isDismissed) return;
    const launched = (this.process = this.launch());
    const began = `${new Date().toISOString()} started as process ${launched.pid}\n`;
    this.isWanted = false;
    this.logged = launched.exited.then(async (how) => {
      this.port = undefined;
      const ended = `${new Date().toISOString()} ended with ${String(how)}\n`;
      if (this.isWanted && !this.isDismissed) {
        this.onCrash(`${this.name} ended unasked, with ${String(how)}: ${launched.stderr.slice(-300)}`);
        this.start().catch((error: unknown) => this.onCrash(String(error)));
      }
      await appendFile(this.logFile, began + launched.stderr + ended);
    });
    const url = (await launched.ready()).replace('ready', '').trim();
    this.port = url ? Number(new URL(url).port) : undefined;
    this.isWanted = true;
  }

  /** Gives the exit code, or the signal that ended it. */
  async stop(signal: NodeJS.Signals): Launched['exited'] {
    const { exited, pid } = this.process;
    this.isWanted = false;
    process.kill(pid, signal);
    await this.logged;
    return exited;
  }

  /** For the end, when all processes are killed together. Resolves once its log is written. */
  dismiss(): Promise<unknown> {
    this.isDismissed = true;
    return this.logged;
  }
}

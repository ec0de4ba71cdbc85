const MAX_WAITING = 20_000;

/** Does what can wait a few at a time and in order, between turns of the event loop. */
export class Leisure {
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly perTurn: number) {}

  add(job: () => void): void {
    if (this.waiting.push(job) === 1) setImmediate(this.work);
    else if (this.waiting.length > MAX_WAITING) this.waiting.shift()?.();
  }

  private readonly work = (): void => {
    const jobs = this.waiting.splice(0, this.perTurn);
    if (this.waiting.length > 0) setImmediate(this.work);
    for (const job of jobs) job();
  };
}

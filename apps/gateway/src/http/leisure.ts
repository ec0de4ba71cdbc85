const PER_TURN = 32;
const MAX_WAITING = 20_000;

/**
 * Does what can wait a few at a time, between turns of the event loop. Refusals go this way: a caller that is refused
 * at once asks again at once, and thousands of them would make each turn last seconds, for accepted tasks too.
 */
export class Leisure {
  private readonly waiting: (() => void)[] = [];

  add(job: () => void): void {
    if (this.waiting.length >= MAX_WAITING) job();
    else if (this.waiting.push(job) === 1) setImmediate(this.work);
  }

  private readonly work = (): void => {
    const jobs = this.waiting.splice(0, PER_TURN);
    if (this.waiting.length > 0) setImmediate(this.work);
    for (const job of jobs) job();
  };
}

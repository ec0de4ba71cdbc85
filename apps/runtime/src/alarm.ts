const LONGEST_WAIT = 3_600_000;
const AFTER_FAILURE = 500;

/** One timer for a whole partition, set to the earliest of those in state. */
export class Alarm {
  private due = Infinity;
  private timer?: NodeJS.Timeout;
  private ringing = false;

  /** `ring` does what is due, and answers with the next time. */
  constructor(
    private readonly ring: () => Promise<number>,
    private readonly signal: AbortSignal,
    private readonly onError: (error: unknown) => void,
  ) {
    signal.addEventListener('abort', () => clearTimeout(this.timer));
  }

  /** Makes sure that it rings by then. */
  set(due: number): void {
    if (due >= this.due || this.signal.aborted) return;
    this.due = due;
    if (this.ringing) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.goOff(), Math.min(Math.max(0, due - Date.now()), LONGEST_WAIT));
  }

  private async goOff(): Promise<void> {
    this.ringing = true;
    this.due = Infinity;
    const next = await this.ring().catch((error: unknown) => {
      this.onError(error);
      return Date.now() + AFTER_FAILURE;
    });
    const due = Math.min(next, this.due);
    this.ringing = false;
    this.due = Infinity;
    this.set(due);
  }
}

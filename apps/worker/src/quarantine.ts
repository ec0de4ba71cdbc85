import { pause } from '#service';

/** Runs suspect turns one at a time, so that a task that kills workers cannot take a neighbour's last try with it. */
export class Quarantine {
  private occupied?: Promise<unknown>;

  /** Gives up if the wait is long, as it costs a slot. The runtime offers an unclaimed turn again. */
  async run(turn: () => Promise<void>, patience: number): Promise<void> {
    const deadline = performance.now() + patience;
    while (this.occupied) {
      if (performance.now() >= deadline) return;
      await Promise.race([this.occupied, pause(Math.min(patience, 250))]);
    }
    const running = turn().finally(() => (this.occupied = undefined));
    this.occupied = running.catch(() => undefined);
    await running;
  }
}

import { Slots } from '#channels';

/** About what a pull and a claim take together, in which a slot would be idle. */
const CLAIMING = 20;
/** Only a steady run of short turns says anything of the next ones: so many, each time within so long. */
const SAMPLE = 32;
const FRESH = 500;
/** For each slot. */
const MOST_AHEAD = 8;
/** A turn that has waited so long for a slot is better off on another worker. */
const PATIENCE = 250;

/** One agent's slots. While its turns are short, the next ones are claimed ahead, so that no slot waits for a commit. */
export class TurnSlots {
  private readonly slots: Slots;
  private sample = { since: -Infinity, turns: 0, millis: 0 };
  private lead = 0;

  constructor(private readonly size: number) {
    this.slots = new Slots(size);
  }

  /** How many turns may be claimed beyond the free slots: as many as will end meanwhile. */
  get ahead(): number {
    return performance.now() - this.sample.since < FRESH ? this.lead : 0;
  }

  /** Gives the function that frees the slot, or nothing if none came free in time. */
  async take(): Promise<(() => void) | undefined> {
    if (!(await this.slots.takeWithin(PATIENCE))) {
      this.lead = 0;
      return undefined;
    }
    let since: number | undefined = performance.now();
    return () => {
      if (since === undefined) return;
      this.slots.give();
      this.note(performance.now() - since);
      since = undefined;
    };
  }

  private note(millis: number): void {
    const { sample, size } = this;
    sample.millis += millis;
    if (++sample.turns < SAMPLE) return;
    const now = performance.now();
    const mean = sample.millis / SAMPLE;
    const isSteady = now - sample.since < FRESH && mean < PATIENCE / 2;
    this.lead = isSteady ? Math.floor(size * Math.min(CLAIMING / mean, MOST_AHEAD)) : 0;
    this.sample = { since: now, turns: 0, millis: 0 };
  }
}

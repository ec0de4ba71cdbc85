import { Injectable } from '@nestjs/common';
import { Refusal, Room, type Identity } from '#contracts';
import { Slots } from '#service';

/** About two seconds of work for a small mesh. More would only wait until it timed out. */
const IN_HAND = 2048;
/** Few enough that a runtime which is short of CPU finishes tasks as fast as it takes new ones. */
const AT_ONCE = 128;
/** After so long a task is waiting for an owner that is away, and must not hold up the other partitions. */
const STALLED = 1000;

/** Made once, as under overload it is most of the gateway's work. */
export const FULL = new Refusal('busy', "The gateway has too many new tasks in hand, or too many of this user's");

/** Paces new tasks on their way to the runtimes, in the order of their arrival, and refuses what would pile up. */
@Injectable()
export class Intake {
  private readonly room = new Room(IN_HAND);
  private readonly slots = new Slots(AT_ONCE);

  admits(by: Identity): boolean {
    return this.room.admits(by);
  }

  async pass<T>(by: Identity, send: () => Promise<T>): Promise<T> {
    if (!this.admits(by)) throw FULL;
    this.room.count(by, 1);
    await this.slots.take();
    let holds = true;
    const makeWay = (): void => {
      if (holds) this.slots.give();
      holds = false;
    };
    const timer = setTimeout(makeWay, STALLED);
    try {
      return await send();
    } finally {
      clearTimeout(timer);
      makeWay();
      this.room.count(by, -1);
    }
  }
}

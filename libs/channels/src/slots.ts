interface Waiter {
  admit: () => void;
  next?: Waiter;
}

const FREE = Promise.resolve();

/** A number of places, given out in the order in which they are asked for. */
export class Slots {
  private first?: Waiter;
  private last?: Waiter;

  constructor(private free: number) {}

  take(): Promise<void> {
    if (this.free > 0) {
      this.free -= 1;
      return FREE;
    }
    return new Promise((admit) => {
      const waiter = { admit };
      if (this.last) this.last.next = waiter;
      else this.first = waiter;
      this.last = waiter;
    });
  }

  /** Says whether it got one. */
  takeWithin(millis: number): Promise<boolean> {
    const isFree = this.free > 0;
    const taken = this.take().then(() => true);
    if (isFree) return taken;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        resolve(false);
        void taken.then(() => this.give());
      }, millis);
      void taken.then(resolve).then(() => clearTimeout(timer));
    });
  }

  give(): void {
    const waiter = this.first;
    this.first = waiter?.next;
    if (!this.first) this.last = undefined;
    if (waiter) waiter.admit();
    else this.free += 1;
  }
}

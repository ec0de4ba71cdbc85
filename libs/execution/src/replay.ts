import { setImmediate as nextLoop } from 'node:timers/promises';
import { jsonBytes, Refusal, type Entry, type JournalPage } from '#contracts';
import { toError } from './values.js';

const MAX_REPEATS = 10_000;

/** A loop over calls that are all answered never leaves the microtask queue, and would freeze the whole worker. */
async function endlessLoop(key: string): Promise<never> {
  await nextLoop();
  throw new Refusal(
    'invalid_request',
    `${key} is called over and over, and keeps its first answer. Give each pass of a loop its own name.`,
  );
}

interface Waiter {
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

/**
 * Gives a handler the answers to its calls, one at a time and in the journal's order. New answers take the same
 * way as recorded ones, so a race that was won once is won again on every replay.
 */
export class Replay {
  /** The position read up to. */
  seen = 0;
  /** The highest position given to the handler. */
  reached = 0;
  /** About how much it holds. */
  bytes = 0;
  private readonly promises = new Map<string, Promise<unknown>>();
  private readonly waiters = new Map<string, Waiter>();
  private readonly entries = new Map<string, Entry>();
  /** Entries that the handler has asked for, the latest first. */
  private ready: Entry[] = [];
  private sorted = true;
  /** How often it has given an old answer since it last gave a new one. */
  private repeats = 0;

  /** How many calls have no answer yet. */
  get unanswered(): number {
    return this.waiters.size;
  }

  isRecorded(key: string): boolean {
    return this.entries.has(key);
  }

  /** Whether the answer is recorded, or has been asked for. */
  knows(key: string): boolean {
    return this.entries.has(key) || this.promises.has(key);
  }

  /** The answer under a key. `request` is called if the journal has none and nobody has asked before. */
  answer(key: string, request: () => void): Promise<unknown> {
    let promise = this.promises.get(key);
    if (promise) return ++this.repeats < MAX_REPEATS ? promise : endlessLoop(key);
    const entry = this.entries.get(key);
    if (entry) this.offer(entry);
    else request();
    promise = new Promise((resolve, reject) => this.waiters.set(key, { resolve, reject }));
    this.promises.set(key, promise);
    return promise;
  }

  read({ entries, through }: JournalPage): void {
    for (const entry of entries) {
      if (entry.position <= this.seen) continue;
      this.entries.set(entry.key, entry);
      this.bytes += jsonBytes(entry);
      if (this.waiters.has(entry.key)) this.offer(entry);
    }
    this.seen = Math.max(this.seen, through);
  }

  /** Gives the earliest answer that the handler waits for, and says whether there was one. */
  deliver(): boolean {
    if (!this.sorted) this.ready.sort((a, b) => b.position - a.position);
    this.sorted = true;
    const entry = this.ready.pop();
    if (!entry) return false;
    this.repeats = 0;
    const waiter = this.waiters.get(entry.key);
    this.waiters.delete(entry.key);
    this.reached = Math.max(this.reached, entry.position);
    if (entry.error) waiter?.reject(toError(entry.error));
    else waiter?.resolve(entry.value);
    return true;
  }

  abandon(reason: unknown): void {
    for (const { reject } of this.waiters.values()) reject(reason);
    this.waiters.clear();
    this.ready = [];
  }

  private offer(entry: Entry): void {
    if (entry.position > (this.ready.at(-1)?.position ?? Infinity)) this.sorted = false;
    this.ready.push(entry);
  }
}

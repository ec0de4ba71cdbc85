import { hash } from 'node:crypto';

/** The same seed and purpose give the same numbers, whatever else is drawn meanwhile. */
export class Random {
  private drawn = 0;

  constructor(
    private readonly seed: number,
    private readonly purpose: string,
  ) {}

  /** From 0 to just below 1. */
  next(): number {
    return parseInt(hash('sha256', `${this.seed} ${this.purpose} ${this.drawn++}`).slice(0, 12), 16) / 2 ** 48;
  }

  /** A whole number, both ends included. */
  between(least: number, most: number): number {
    return Math.floor(least + this.next() * (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)] as T;
  }

  /** Shuffled decks without end, so that each item comes up once before any comes up again. */
  *deal<T>(items: readonly T[]): Generator<T, never> {
    for (;;) for (const deck = [...items]; deck.length > 0;) yield* deck.splice(this.between(0, deck.length - 1), 1);
  }
}

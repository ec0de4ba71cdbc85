import { assertFits, chunks, jsonBytes, MAX_VALUE_BYTES, Refusal, type Call } from '#contracts';

/** With the output and an ending beside them, a report's calls still fit one message. */
const REPORT_BYTES = MAX_VALUE_BYTES / 2;
const SLOW_DOWN_AT = 64 * 1024;
const MAX_UNSENT_OUTPUT = 16 << 20;
/** What an event adds to its text, so that many tiny pieces count too. */
const EVENT_BYTES = 128;

const sizeOfText = (text: string): number => jsonBytes(text) + EVENT_BYTES;

/** What a handler has done that the runtime has not yet heard of. */
export class Outgoing {
  readonly calls: Call[] = [];
  private readonly texts: string[] = [];
  private textBytes = 0;
  private room?: { promise: Promise<void>; resolve: () => void };

  get isEmpty(): boolean {
    return this.calls.length === 0 && this.texts.length === 0;
  }

  /** Whether an `emit` waits for room. Its handler is then not idle. */
  get isFull(): boolean {
    return this.room !== undefined;
  }

  /** Resolves when there is room for more. */
  emit(text: string): Promise<void> {
    assertFits(text, 'One piece of output');
    if (this.textBytes > MAX_UNSENT_OUTPUT) {
      throw new Refusal('too_large', 'Output is emitted faster than it can be sent. Await ctx.emit().');
    }
    this.texts.push(text);
    this.textBytes += sizeOfText(text);
    if (this.textBytes < SLOW_DOWN_AT) return Promise.resolve();
    if (!this.room) {
      let resolve = (): void => undefined;
      this.room = { promise: new Promise((done) => (resolve = done)), resolve };
    }
    return this.room.promise;
  }

  /** As much as one report holds. Output goes first, so a stored step implies that the output before it was sent. */
  take(): { calls: Call[]; texts: string[] } {
    const texts = takeFrom(this.texts, sizeOfText);
    for (const text of texts) this.textBytes -= sizeOfText(text);
    if (this.textBytes < SLOW_DOWN_AT) this.makeRoom();
    return { texts, calls: this.texts.length > 0 ? [] : takeFrom(this.calls, jsonBytes) };
  }

  makeRoom(): void {
    this.room?.resolve();
    this.room = undefined;
  }
}

function takeFrom<T>(items: T[], sizeOf: (item: T) => number): T[] {
  return items.splice(0, chunks(items, sizeOf, REPORT_BYTES).next().value?.length ?? 0);
}

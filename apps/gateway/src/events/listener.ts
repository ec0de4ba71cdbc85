import type { EventRecord, LiveEvents, Task } from '#contracts';

const MAX_BUFFERED = 1 << 20;
const EVENT_BYTES = 256;
/** How long it trusts silence. A message between two NATS servers can be lost without anyone being told. */
const LOOK_AGAIN = 30_000;

/** Whether a reader is to hear an event of a session that has this owner. */
export type Matters = (event: EventRecord, owner: string | undefined) => boolean;

/** One reader's bounded share of a session's live events. When it falls behind it drops them, and says so. */
export class Listener {
  closed = false;
  /** The root that the last events settled, if it came with them. */
  settled?: Task;
  private buffer: EventRecord[] | undefined = [];
  private bytes = 0;
  private wake?: () => void;

  constructor(
    private readonly matters: Matters,
    private readonly onClose: () => void,
  ) {}

  hear({ events, owner, settled }: LiveEvents): void {
    this.settled = settled;
    for (const event of events) {
      if (!this.buffer || !this.matters(event, owner)) continue;
      this.buffer.push(event);
      this.bytes += EVENT_BYTES + (event.type === 'output' ? event.text.length : 0);
      if (this.bytes > MAX_BUFFERED) this.buffer = undefined;
      this.wake?.();
    }
  }

  missed(): void {
    this.buffer = undefined;
    this.wake?.();
  }

  /** The events since the last call. None means that some may have been missed, and state must be asked. */
  async next(timeout: number = LOOK_AGAIN): Promise<EventRecord[]> {
    if (this.buffer?.length === 0 && !this.closed) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, Math.min(timeout, LOOK_AGAIN));
      });
      clearTimeout(timer);
      this.wake = undefined;
    }
    const events = this.buffer ?? [];
    this.buffer = [];
    this.bytes = 0;
    return events;
  }

  readonly close = (): void => {
    if (this.closed) return;
    this.closed = true;
    this.onClose();
    this.missed();
  };
}

import type { ServerResponse } from 'node:http';
import { Refusal } from '#contracts';
import type { Mesh } from '#service';

const MAX_TRANSFERS = 128;
/** Longer than for other requests, as a streamed upload cannot be sent again. */
const PATIENCE = 10_000;
const MAX_IDLE = 300_000;

/** One upload or download. However long it runs, it rides out each short outage. */
class Transfer {
  private stuckSince?: number;

  constructor(private readonly open: () => boolean) {}

  readonly wanted = (): boolean => {
    this.stuckSince ??= performance.now();
    return this.open() && performance.now() - this.stuckSince < PATIENCE;
  };

  /** Passes the pieces on, and takes each for progress. */
  async *moving(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const piece of pieces) {
      this.stuckSince = undefined;
      yield piece;
    }
  }
}

/** Bounds how many there are, as each holds a few chunks. */
export class Transfers {
  private count = 0;

  constructor(private readonly mesh: Mesh) {}

  async run<T>(response: ServerResponse, work: (transfer: Transfer) => Promise<T>): Promise<T> {
    if (this.count >= MAX_TRANSFERS) throw new Refusal('busy', 'The gateway has too many artifacts in transfer');
    response.setTimeout(MAX_IDLE, () => response.destroy());
    this.count += 1;
    try {
      return await work(new Transfer(() => !response.closed && !this.mesh.signal.aborted));
    } finally {
      this.count -= 1;
    }
  }
}

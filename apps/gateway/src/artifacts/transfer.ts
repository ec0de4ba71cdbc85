import type { FastifyReply } from 'fastify';
import type { Mesh } from '#service';
import { callerOf } from '../http/auth.js';
import { Places } from '../http/places.js';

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
  private readonly places = new Places(MAX_TRANSFERS, 'artifacts in transfer');

  constructor(private readonly mesh: Mesh) {}

  async run<T>({ request, raw: response }: FastifyReply, work: (transfer: Transfer) => Promise<T>): Promise<T> {
    const giveBack = this.places.take(callerOf(request));
    response.setTimeout(MAX_IDLE, () => response.destroy());

    try {
      return await work(new Transfer(() => !response.closed && !this.mesh.signal.aborted));
    } finally {
      giveBack();
    }
  }
}

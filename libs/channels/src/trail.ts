import { createHash } from 'node:crypto';
import type { StoredMsg } from '@nats-io/jetstream';
import type { Reading } from './api.js';
import type { ChannelClass } from './channel-class.js';
import { AUDIENCE } from './consuming/feed.js';
import { trimmedThrough } from './operating/reclaim.js';

export type Found = Extract<Reading, { type: 'gap' }> | { type: 'message'; cursor: string; payload: Uint8Array };

interface Position {
  /** Names the key and the stream. */
  origin: string;
  seq: number;
  /** When that message was stored. A stream that is rolled back gives its sequence to another. */
  time: number;
}

const PAGE = 32;

/** A reader's way through one key's messages. It finds out if any were removed before it got to them. */
export class Trail {
  /** Whether the last look reached the end. */
  atEnd = false;
  private readonly subject: string;
  /** Nothing while it is to start at the oldest message kept. */
  private position?: Position;
  /** When it last knew that nothing followed its position. */
  private endSeenAt = -Infinity;

  constructor(
    private readonly of: ChannelClass,
    private readonly token: string,
    cursor?: string,
  ) {
    this.subject = of.subject(of.partitionOf(token), token);
    if (cursor === undefined) return;
    const [, origin = '', seq = '', time = ''] = /^(\w+)-(\w{1,10})-(\w{1,10})$/.exec(cursor) ?? [];
    this.position = { origin, seq: parseInt(seq, 36), time: parseInt(time, 36) };
  }

  async look(): Promise<Found[]> {
    const { of, subject, position } = this;
    const began = performance.now();
    const origin = createHash('sha256').update(`${of.id}.${subject}`).digest('hex').slice(0, 16);
    if (position && (position.origin !== origin || !(position.seq >= 0))) return this.gap('foreign');
    const from = position ?? { origin, seq: await trimmedThrough(of, this.token), time: 0 };
    // A first message is taken alone, as what follows it is checked against it.
    const limit = position ? PAGE : 1;
    const page = await of.messages.page(subject, position ? from.seq + 1 : 1, limit);
    if (position && !(await this.isUnbroken(position))) return this.gap('expired');

    const at = (message: StoredMsg): Position => ({ origin, seq: message.seq, time: message.time.getTime() });
    const last = page.at(-1);
    this.position = last ? at(last) : from;
    this.atEnd = page.length < limit;
    if (this.atEnd) this.endSeenAt = began;
    return page
      .filter(({ header }) => !header.has(AUDIENCE))
      .map((message) => ({ type: 'message', cursor: cursorOf(at(message)), payload: message.data }));
  }

  /** A key's messages go oldest first. So while the one at its position is kept, all after it are. */
  private async isUnbroken({ seq, time }: Position): Promise<boolean> {
    const { of } = this;
    const anchor = seq > 0 ? await of.messages.get(this.subject, seq) : undefined;
    if (anchor?.seq === seq) return anchor.time.getTime() === time;
    // Otherwise, what came since it saw the end must be too young to reclaim, and not trimmed.
    const [trimmed, { state }] = await Promise.all([trimmedThrough(of, this.token), of.ensure()]);
    return performance.now() - this.endSeenAt < of.settings.retention && trimmed <= seq && state.last_seq >= seq;
  }

  private gap(reason: 'expired' | 'foreign'): Found[] {
    this.position = undefined;
    this.atEnd = false;
    this.endSeenAt = -Infinity;
    return [{ type: 'gap', reason }];
  }
}

const cursorOf = ({ origin, seq, time }: Position): string => `${origin}-${seq.toString(36)}-${time.toString(36)}`;

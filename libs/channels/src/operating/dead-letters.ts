import type { StoredMsg } from '@nats-io/jetstream';
import type { DeadLetter } from '../api.js';
import type { Headers } from '../broker/publisher.js';
import type { ChannelClass } from '../channel-class.js';
import { AUDIENCE, type Arrival } from '../consuming/feed.js';
import { ChannelError, messageOf } from '../error.js';
import { tokenIn } from '../keys.js';
import { checkOptions, countIn, refuse } from '../options.js';
import { dataIn, textIn } from '../payload.js';
import { traceHeaders, traceIn } from '../trace.js';

/** It travels in a header, so that the letter's body is the message as it was sent. */
interface Cause {
  subject: string;
  error: string;
  attempts: number;
}

type Send = (subject: string, payload: Uint8Array, headers: Headers) => Promise<unknown>;

const CAUSE = 'Channel-Cause';
const LONGEST_ERROR = 600;

export async function bury(
  of: ChannelClass,
  group: string,
  { subject, seq, data, header }: Arrival,
  error: unknown,
  attempts: number,
): Promise<void> {
  const cause: Cause = { subject, error: messageOf(error).slice(0, LONGEST_ERROR), attempts };
  await of.state.store(of.stateSubject('dead', group), data, {
    ...traceHeaders(traceIn(header)?.trace),
    [CAUSE]: Buffer.from(JSON.stringify(cause)).toString('base64'),
    // An owner that crashes just after this leaves the message to be buried again.
    'Nats-Msg-Id': `${of.id}.${group}.${seq}`,
  });
}

/** The messages that a group gave up. A letter's id is its sequence in the state stream. */
export class DeadLetters {
  private readonly subject: string;

  constructor(
    private readonly of: ChannelClass,
    private readonly group: string,
    private readonly keyOf: (token: string) => string,
    private readonly send: Send,
  ) {
    this.subject = of.stateSubject('dead', group);
  }

  async list(page: { after?: string; limit?: number } = {}): Promise<DeadLetter[]> {
    checkOptions('deadLetters', page, ['after', 'limit']);
    const after = page.after === undefined ? 0 : (seqIn(page.after) ?? refuse('after', "a letter's id", page.after));
    const letters = await this.of.state.page(this.subject, after + 1, countIn('limit', page.limit ?? 100, 10_000));
    return letters.map((letter) => {
      const { subject, error, attempts } = causeOf(letter);
      const [key, failed_at] = [this.keyOf(tokenIn(subject)), letter.time.toISOString()];
      return { id: String(letter.seq), key, data: bodyOf(letter), error, attempts, failed_at };
    });
  }

  async replay(id: string): Promise<void> {
    const letter = await this.find(id);
    const headers = { [AUDIENCE]: this.group, 'Nats-Msg-Id': `replay.${letter.seq}.${letter.timestamp}` };
    await this.send(causeOf(letter).subject, letter.data, {
      ...headers,
      ...traceHeaders(traceIn(letter.header)?.trace),
    });
    await this.delete(letter);
  }

  async discard(id: string): Promise<void> {
    await this.delete(await this.find(id));
  }

  private async find(id: string): Promise<StoredMsg> {
    const seq = seqIn(id);
    const letter = seq === undefined ? undefined : await this.of.state.get(this.subject, seq);
    if (letter && letter.seq === seq) return letter;
    throw new ChannelError('not_found', `The group ${this.group} has no dead letter ${messageOf(id)}`);
  }

  private async delete({ seq }: StoredMsg): Promise<void> {
    const { state } = this.of;
    await (await state.manager).streams.deleteMessage(state.name, seq, false).catch(async (error: unknown) => {
      // Another operator may have been quicker.
      if ((await state.get(this.subject, seq))?.seq === seq) throw error;
    });
  }
}

const seqIn = (id: unknown): number | undefined =>
  typeof id === 'string' && /^[1-9]\d{0,14}$/.test(id) ? Number(id) : undefined;

const causeOf = ({ header }: StoredMsg): Cause => dataIn(Buffer.from(header.get(CAUSE), 'base64')) as Cause;

/** A message may be here because another program sent something that is not JSON. */
export function bodyOf({ data }: { data: Uint8Array }): unknown {
  try {
    return dataIn(data);
  } catch {
    return textIn(data);
  }
}

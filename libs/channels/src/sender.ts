import { createHash } from 'node:crypto';
import { NotSent, type Headers } from './broker/publisher.js';
import type { ChannelClass } from './channel-class.js';
import { CHECKPOINT_MILLIS } from './consuming/tenure.js';
import { isFull } from './error.js';
import { tokenIn } from './keys.js';
import { trim } from './operating/reclaim.js';
import { refuse } from './options.js';
import { Slots } from './slots.js';
import { pause } from './timing.js';

interface Send {
  number: number;
  payload: Uint8Array;
  headers?: Headers;
  /** Why its first try failed. */
  refusal?: unknown;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/** One key's sends that are under way. */
interface Line {
  subject: string;
  inFlight: number;
  /** The number of the latest send that is, or may be, stored. */
  latest: number;
  /** Sends that were refused, and those that must not overtake them. */
  waiting: Send[];
}

/** The broker drops what it cannot queue, and a dropped send would be overtaken. */
const MAX_IN_FLIGHT = 1024;

/** Pipelines sends. One that surely was not stored gets a second try, unless that would reorder its key. */
export class Sender {
  private readonly lines = new Map<string, Line>();
  private readonly slots = new Slots(MAX_IN_FLIGHT);
  private sent = 0;
  private onIdle?: () => void;

  constructor(private readonly of: ChannelClass) {}

  send(subject: string, payload: Uint8Array, headers?: Headers): Promise<void> {
    return new Promise((resolve, reject) => {
      let line = this.lines.get(subject);
      if (!line) this.lines.set(subject, (line = { subject, inFlight: 0, latest: 0, waiting: [] }));
      const send = { number: ++this.sent, payload, headers, resolve, reject };
      if (line.waiting.length > 0) line.waiting.push(send);
      else void this.publish(line, send);
    });
  }

  async idle(): Promise<void> {
    if (this.lines.size > 0) await new Promise<void>((resolve) => (this.onIdle = resolve));
  }

  private async publish(line: Line, send: Send): Promise<void> {
    line.inFlight += 1;
    await this.slots.take();
    try {
      if (!this.of.checked) throw new NotSent('The connection to NATS is broken');
      await this.of.messages.store(line.subject, send.payload, send.headers);
      line.latest = Math.max(line.latest, send.number);
      send.resolve();
    } catch (error) {
      const unstored = isFull(error) || error instanceof NotSent;
      if (!unstored) line.latest = Math.max(line.latest, send.number);
      if (unstored && !send.refusal) line.waiting.push({ ...send, refusal: error });
      else send.reject(error);
    }
    this.slots.give();
    line.inFlight -= 1;
    this.review(line);
  }

  private review(line: Line): void {
    if (line.inFlight > 0) return;
    if (line.waiting.length > 0) return void this.retry(line);
    this.lines.delete(line.subject);
    if (this.lines.size === 0) this.onIdle?.();
  }

  private async retry(line: Line): Promise<void> {
    const full = line.waiting.some(({ refusal }) => isFull(refusal));
    // If this fails, so does the second try, and that is what the caller hears.
    await (full ? this.makeRoom(tokenIn(line.subject)) : this.of.restore()).catch(() => undefined);
    for (const send of line.waiting.splice(0).sort((a, b) => a.number - b.number)) {
      if (send.number < line.latest) send.reject(send.refusal);
      else void this.publish(line, send);
    }
    this.review(line);
  }

  private async makeRoom(token: string): Promise<void> {
    if ((await trim(this.of, token)) !== 'unconsumed') return;
    // What was consumed a moment ago shows only with the next checkpoint.
    await pause(CHECKPOINT_MILLIS * 1.5);
    await trim(this.of, token);
  }
}

/** Scoped by the key, and hashed so that any text will do and each costs the broker the same. */
export function deduplicationHeaders(token: string, id: unknown): Headers | undefined {
  if (id === undefined) return undefined;
  if (typeof id !== 'string' || id === '') refuse('id', 'a string that is not empty', id);
  const hash = createHash('sha256').update(`${token}.${id}`, 'utf16le');
  return { 'Nats-Msg-Id': hash.digest('base64url').slice(0, 22) };
}

import { Injectable } from '@nestjs/common';
import { ChannelError } from '#channels';
import { Refusal } from '#contracts';
import type { Bearer, DeadLetter, Me, Page } from '#contracts';
import { Mesh } from '#service';
import { Backend } from '../backend.js';
import { concerns } from './ownership.js';

const STEP = 100;
/** A page ends early, with a cursor, after looking at this many letters. */
const MAX_SCANNED = 5000;

const noSuchLetter = (id?: string): Refusal =>
  new Refusal('not_found', `There is no dead letter ${JSON.stringify(id)}`);

function refuse(error: unknown, id?: string): never {
  const code = error instanceof ChannelError ? error.code : 'unavailable';
  if (code === 'not_found') throw noSuchLetter(id);
  throw new Refusal(code === 'channel_full' ? 'busy' : 'unavailable', `The inbox: ${(error as Error).message}`);
}

/** A command travels in an envelope. Anything else is shown as it came. */
const commandIn = (message: unknown): unknown => (message as { data?: unknown } | null)?.data ?? message;

const senderOf = (command: unknown): Partial<Bearer> | undefined => (command as { by?: Bearer } | null)?.by;

/** The commands that the inbox gave up, as one tenant sees them. */
@Injectable()
export class DeadLetters {
  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
  ) {}

  async list(me: Me, limit: number, cursor?: string): Promise<Page<DeadLetter>> {
    const items: DeadLetter[] = [];
    for (let scanned = 0; scanned < MAX_SCANNED; scanned += STEP) {
      const letters = await this.read(cursor, STEP);
      items.push(...(await this.ownOf(me, letters)));
      if (items.length > limit) return { items: items.slice(0, limit), next_cursor: items[limit - 1]?.id ?? null };
      if (letters.length < STEP) return { items, next_cursor: null };
      cursor = letters.at(-1)?.id;
    }
    return { items, next_cursor: cursor ?? null };
  }

  async settle(me: Me, id: string, how: 'replay' | 'discard'): Promise<void> {
    const found = /^[1-9]\d{0,14}$/.test(id) ? await this.read(id === '1' ? undefined : String(Number(id) - 1), 1) : [];
    const [letter] = await this.ownOf(me, found);
    if (letter?.id !== id) throw noSuchLetter(id);
    await this.mesh.bus.inbox[how](id).catch((error: unknown) => refuse(error, id));
  }

  private async read(after: string | undefined, limit: number): Promise<DeadLetter[]> {
    const letters = await this.mesh.bus.inbox.deadLetters({ after, limit }).catch(refuse);
    return letters.map(({ key, data, ...rest }) => ({ ...rest, key: { session_key: key }, command: commandIn(data) }));
  }

  /** A letter is of its session's tenant or, if the session never began, of its sender's. */
  private async ownOf(me: Me, letters: DeadLetter[]): Promise<DeadLetter[]> {
    const keys = letters.map(({ key }) => key.session_key ?? '');
    const sessions = await this.backend.state('sessionOwners', keys);
    return letters.filter(({ command }, nth) => concerns(me, (sessions[nth] ?? senderOf(command))?.tenant));
  }
}

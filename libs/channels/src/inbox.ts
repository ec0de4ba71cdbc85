import type { NatsConnection } from '@nats-io/transport-node';
import type { DeadLetter, Inspection } from './api.js';
import { ChannelClass } from './channel-class.js';
import { claim } from './consuming/claim.js';
import { WINDOW } from './consuming/consume.js';
import type { Work } from './consuming/driver.js';
import type { Load } from './consuming/load.js';
import { newOwnerId } from './consuming/member.js';
import { listPlaces } from './consuming/place.js';
import { Tenure } from './consuming/tenure.js';
import { bodyOf, DeadLetters } from './operating/dead-letters.js';
import { inspect } from './operating/inspect.js';
import { NEVER } from './options.js';
import { dataIn } from './payload.js';
import { Slots } from './slots.js';
import type { StreamName } from './stream.js';
import { every, keepRunning } from './timing.js';

const GROUP = 'runtime';
const MAX_MESSAGES = 1_000_000;
const MAX_ATTEMPTS = 5;
const RETRY_MILLIS = 1000;
const RECLAIM_MILLIS = 1000;

export interface Ownership {
  partition: number;
  epoch: number;
  signal: AbortSignal;
  /**
   * Is called for one message of a key at a time, in order. Resolving acknowledges the message. Rejecting has it tried
   * again: for ever if the error is `temporary`, and otherwise until it becomes a dead letter.
   */
  handle: (message: unknown, subject: string) => Promise<void>;
  /** A message that is not JSON is given as text. */
  onDeadLetter: (message: unknown, error: unknown) => void;
  onError: (error: unknown) => void;
  /** Hears what came of each attempt. */
  onAttempt?: (result: 'consumed' | 'redelivered' | 'dead') => void;
}

const asItIs = (token: string): string => token;

/** A class of channels whose caller decides the partitions and their owners. Its keys must be subject tokens. */
export class Inbox {
  private readonly of: ChannelClass;
  private readonly letters: DeadLetters;
  private readonly tenures = new Map<number, Tenure>();

  /** A `*` in the prefix stands for the sender. */
  constructor(nats: NatsConnection, name: StreamName) {
    const of = (this.of = new ChannelClass(nats, name, { max_msgs: MAX_MESSAGES }));
    this.letters = new DeadLetters(of, GROUP, asItIs, (...message) => of.messages.store(...message));
  }

  ensure(replicas?: number): Promise<void> {
    return this.of.configure(replicas ? { replicas } : {});
  }

  send(sender: string, partition: number, key: string, message: unknown): Promise<void> {
    return this.of.messages.publish(this.of.subject(partition, key).replace('*', sender), message);
  }

  /** Takes a partition from whoever has it, and reads it until the signal aborts. */
  own(ownership: Ownership): Promise<void> {
    return keepRunning(() => this.hold(ownership), ownership.signal, ownership.onError);
  }

  /** Covers the partitions that have had an owner. */
  async inspect(limit = 20): Promise<Inspection> {
    await this.of.ensure();
    const partitions = (await listPlaces(this.of)).map(({ partition }) => partition).sort((a, b) => a - b);
    return inspect(this.of, GROUP, partitions, limit, asItIs);
  }

  /** Of a partition that is read here. */
  async load(partition: number): Promise<Load | undefined> {
    return this.tenures.get(partition)?.load();
  }

  deadLetters(page?: { after?: string; limit?: number }): Promise<DeadLetter[]> {
    return this.letters.list(page);
  }

  replay(id: string): Promise<void> {
    return this.letters.replay(id);
  }

  discard(id: string): Promise<void> {
    return this.letters.discard(id);
  }

  private async hold(ownership: Ownership): Promise<void> {
    const { of } = this;
    const { partition, epoch, signal, onError } = ownership;
    const claimed = await claim(of, { group: GROUP, partition, epoch, owner: newOwnerId(), lease: NEVER });
    if (!claimed) return;
    const tenure = new Tenure(of, claimed, workOf(ownership));
    this.tenures.set(partition, tenure);
    const end = (): void => tenure.end();
    signal.addEventListener('abort', end);
    if (signal.aborted) end();

    // It has one group and no readers, so whatever is consumed can go.
    let purged = 0;
    const reclaim = async (): Promise<void> => {
      const { floor, leased } = claimed.log;
      if (!leased || floor === purged) return;
      await of.messages.purge(floor, of.subject(partition));
      purged = floor;
    };
    const held = new AbortController();
    every(RECLAIM_MILLIS, held.signal, reclaim, onError);
    await tenure.ended;
    if (this.tenures.get(partition) === tenure) this.tenures.delete(partition);
    held.abort();
    signal.removeEventListener('abort', end);
  }
}

function workOf({ handle, onDeadLetter, onError, onAttempt }: Ownership): Work {
  return {
    slots: new Slots(WINDOW),
    window: WINDOW,
    handle: async ({ data, subject }, { suspendUntil }) => {
      try {
        await handle(dataIn(data), subject);
        onAttempt?.('consumed');
      } catch (error) {
        if ((error as { temporary?: unknown } | null)?.temporary !== true) throw error;
        // Unlike a failure, a suspension uses up no attempt.
        suspendUntil(Date.now() + RETRY_MILLIS);
        onAttempt?.('redelivered');
        onError(error);
      }
    },
    retryIn: (_, failures) => {
      if (failures >= MAX_ATTEMPTS) return undefined;
      onAttempt?.('redelivered');
      return RETRY_MILLIS;
    },
    onGivenUp: (arrival, error) => {
      onAttempt?.('dead');
      onDeadLetter(bodyOf(arrival), error);
    },
    onError,
  };
}

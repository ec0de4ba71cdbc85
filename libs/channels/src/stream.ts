import { setTimeout as delay } from 'node:timers/promises';
import { jetstream, JetStreamApiCodes, JetStreamApiError, jetstreamManager } from '@nats-io/jetstream';
import type { JetStreamClient, JetStreamManager, StoredMsg, StreamConfig } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { Publisher } from './publisher.js';

export interface StreamName {
  name: string;
  /** What its subjects start with. */
  prefix: string;
}

const STREAM_EXISTS = 10058;
const TIMEOUT = 3000;

export const hasCode = (error: unknown, ...codes: number[]): boolean =>
  error instanceof JetStreamApiError && codes.includes(error.code);

/** For `catch`: takes a missing stream or consumer as an empty answer. */
export function ifMissing(error: unknown): undefined {
  if (hasCode(error, JetStreamApiCodes.StreamNotFound, JetStreamApiCodes.ConsumerNotFound)) return undefined;
  throw error;
}

/** The parent stream that all channels of one class share. A channel is only a subject on it. */
export class Stream {
  readonly name: string;
  readonly prefix: string;
  readonly client: JetStreamClient;
  readonly manager: Promise<JetStreamManager>;
  private readonly publisher: Publisher;

  constructor(
    readonly nats: NatsConnection,
    { name, prefix }: StreamName,
  ) {
    this.name = name;
    this.prefix = prefix;
    this.client = jetstream(nats, { timeout: TIMEOUT });
    this.manager = jetstreamManager(nats, { timeout: TIMEOUT, checkAPI: false });
    this.publisher = new Publisher(nats, TIMEOUT);
  }

  /** Creates it, or sets the given parts of its configuration and keeps the rest. */
  async ensure(config: Partial<StreamConfig>): Promise<void> {
    const { streams } = await this.manager;
    try {
      await streams.add({ ...config, name: this.name, subjects: [`${this.prefix}.>`] });
    } catch (error) {
      if (!hasCode(error, STREAM_EXISTS)) throw error;
      await streams.update(this.name, config);
    }
  }

  /** Bytes are taken to be JSON already. */
  publish(subject: string, message: unknown): Promise<void> {
    return this.publisher.publish(
      subject,
      message instanceof Uint8Array ? message : Buffer.from(JSON.stringify(message)),
    );
  }

  /** The subject's first message at or after a sequence. It needs no consumer. */
  async next(subject: string, seq: number): Promise<StoredMsg | undefined> {
    const { streams } = await this.manager;
    const request = { seq, next_by_subj: subject };
    return (await streams.getMessage(this.name, request).catch(ifMissing)) ?? undefined;
  }
}

/** Runs `attempt` again whenever it ends, until told to stop. The broker may restart, and may come back empty. */
export async function keepRunning(
  attempt: () => Promise<void>,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  while (!signal.aborted) {
    await attempt().catch(onError);
    await delay(250, undefined, { signal }).catch(() => undefined);
  }
}

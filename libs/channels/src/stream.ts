import { isDeepStrictEqual } from 'node:util';
import { jetstream, JetStreamApiCodes, JetStreamApiError, jetstreamManager } from '@nats-io/jetstream';
import type { JetStreamClient, JetStreamManager, StoredMsg, StreamConfig, StreamInfo } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { Publisher, type Headers } from './broker/publisher.js';
import { ChannelError } from './error.js';

export interface StreamName {
  name: string;
  /** What its subjects start with. */
  prefix: string;
}

const STREAM_EXISTS = 10058;
const NO_CLUSTER = 10074;
/** Too few servers, no leader, a stream that another is still making, and one whose servers are away. */
const PASSING: number[] = [10005, 10008, JetStreamApiCodes.StreamNotFound, 10118];
const TIMEOUT = 3000;

export const hasCode = (error: unknown, ...codes: number[]): boolean =>
  error instanceof JetStreamApiError && codes.includes(error.code);

/** Whether JetStream may yet do what it could not. A request that got no answer is such a case too. */
export function isPassing(error: unknown): boolean {
  if (error instanceof ChannelError) return error.code === 'unavailable';
  return !(error instanceof JetStreamApiError) || PASSING.includes(error.code);
}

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
    const stored = (await this.open(config)).config;
    const wanted = { ...stored, ...config, num_replicas: config.num_replicas ?? stored.num_replicas };
    if (!isDeepStrictEqual(wanted, stored)) await (await this.manager).streams.update(this.name, wanted);
  }

  /** Creates it if it is missing, and otherwise leaves it as it is. Unless told, a cluster keeps it three times. */
  async open(config: Partial<StreamConfig>): Promise<StreamInfo> {
    const { streams } = await this.manager;
    const create = (num_replicas: number): Promise<StreamInfo> =>
      streams
        .add({ ...config, num_replicas, name: this.name, subjects: [`${this.prefix}.>`] })
        .catch((error: unknown) => {
          // A leaf node also says that it is in a cluster.
          if (hasCode(error, NO_CLUSTER) && num_replicas > (config.num_replicas ?? 1)) return create(1);
          if (!hasCode(error, STREAM_EXISTS)) throw error;
          return streams.info(this.name);
        });
    const stored = await streams.info(this.name).catch(ifMissing);
    return stored ?? create(config.num_replicas ?? (this.nats.info?.cluster ? 3 : 1));
  }

  async publish(subject: string, message: unknown): Promise<void> {
    await this.store(subject, message);
  }

  /** Resolves to the message's sequence. Bytes are taken to be JSON already. */
  store(subject: string, message: unknown, headers?: Headers): Promise<number> {
    const payload = message instanceof Uint8Array ? message : Buffer.from(JSON.stringify(message));
    return this.publisher.publish(subject, payload, headers);
  }

  /** The subject's first message at or after a sequence. It needs no consumer. */
  async get(subject: string, seq: number): Promise<StoredMsg | undefined> {
    const request = { seq, next_by_subj: subject };
    return (await (await this.manager).streams.getMessage(this.name, request)) ?? undefined;
  }

  /** As `get`, but a missing stream counts as an empty one. */
  next(subject: string, seq: number): Promise<StoredMsg | undefined> {
    return this.get(subject, seq).catch(ifMissing);
  }

  async last(subject: string): Promise<StoredMsg | undefined> {
    return (await (await this.manager).streams.getMessage(this.name, { last_by_subj: subject })) ?? undefined;
  }

  /** Up to `limit` of the subject's messages, from a sequence on. */
  async page(subject: string, seq: number, limit: number): Promise<StoredMsg[]> {
    const page: StoredMsg[] = [];
    for (let from = seq; page.length < limit;) {
      const message = await this.get(subject, from);
      if (!message) break;
      page.push(message);
      from = message.seq + 1;
    }
    return page;
  }

  /** Removes the messages up to and including a sequence, of one subject or of all. Resolves to how many. */
  async purge(through: number, filter?: string): Promise<number> {
    // The broker takes a sequence below 2 to mean everything.
    if (through < 1) return 0;
    return (await (await this.manager).streams.purge(this.name, { seq: through + 1, filter })).purged;
  }

  /** Bisects for the sequence up to which all was stored by a time on the broker's clock. */
  async storedBy(time: number, { state }: StreamInfo): Promise<number> {
    let [low, high] = [Math.max(state.first_seq, 1), state.last_seq + 1];
    for (let probe = low; low < high; probe = Math.floor((low + high) / 2)) {
      const message = await this.get(`${this.prefix}.>`, probe);
      if (message && message.seq < high && message.time.getTime() <= time) low = message.seq + 1;
      else high = probe;
    }
    return low - 1;
  }
}

/** The broker's clock when it answered. */
export const clockOf = ({ ts }: StreamInfo): number => Date.parse(ts ?? '');

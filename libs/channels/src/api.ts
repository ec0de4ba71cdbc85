// The library's public types. A duration is text such as `500ms`, `30s`, `5m`, `2h` or `3d`.

export type Delivery = 'at_least_once' | 'at_most_once';

/** What is stored with a class. One that is left out keeps its stored value. */
export interface ClassOptions {
  /** It cannot change. Default `at_least_once`. */
  delivery?: Delivery;
  /** How many processes of a group can work at once. It cannot change. Default 8. */
  partitions?: number;
  /** How many unconsumed messages one key may hold. It can only rise. Default 100,000. */
  capacity?: number;
  /** How long consumed messages stay readable: by default `1h`. At most once, how long any stays: by default `1m`. */
  retention?: string;
  /** How many servers keep each message, up to 5. Default 3 on a cluster, and otherwise 1. */
  replicas?: number;
}

export interface ChannelsOptions extends ClassOptions {
  /** Such as `nats://user:password@host:4222`. */
  servers: string | string[];
  /** The class: up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** Hears of messages that were given up, and of faults in the background. By default they go to stderr. */
  onError?: (error: unknown) => void;
}

export interface ConsumeOptions {
  /** Each group gets every message. Its members share them. */
  group: string;
  /** How many handlers run at once in this consumer, each for another key. Default 64. */
  concurrency?: number;
  /** How often a message may fail before it becomes a dead letter. Default 5. */
  max_attempts?: number;
  /** The wait after a first failure. It doubles with each further one. Default `200ms`. */
  backoff?: string;
  /** How long a silent member keeps its partitions. Default `5s`. */
  lease?: string;
}

/** W3C Trace Context, in the shape that OpenTelemetry's `propagation.inject` writes and `extract` reads. */
export interface Trace {
  traceparent?: string;
  tracestate?: string;
}

export interface Message<Data = unknown> {
  key: string;
  data: Data;
  /** Only if it was sent with one. */
  trace?: Trace;
  /** 1 at first, and one more after each throw. */
  attempt: number;
  /** Rises whenever the key changes owner, so that a store can refuse the writes of one that was replaced. */
  epoch: number;
  /** Holds this key back for a time, or until it is resumed. This message then comes again first. */
  suspend: (duration?: string) => void;
}

export interface Consumer {
  /** Waits for the running handlers, and hands its partitions over. */
  stop: () => Promise<void>;
}

/** After a gap, reading goes on with the oldest message that is still kept. */
export type Reading<Data = unknown> =
  | { type: 'message'; cursor: string; data: Data }
  | { type: 'gap'; reason: 'expired' | 'foreign'; cursor?: undefined; data?: undefined };

export interface DeadLetter<Data = unknown> {
  id: string;
  key: string;
  data: Data;
  /** The message of the last error. */
  error: string;
  attempts: number;
  failed_at: string;
}

export interface Backlog {
  key: string;
  messages: number;
  /** Of its oldest message. */
  age_ms: number;
  suspended: boolean;
  /** Null unless it is suspended for a time. */
  suspended_until: string | null;
}

export interface Inspection {
  /** `messages` are those not yet consumed. */
  partitions: { partition: number; owner: string | null; messages: number }[];
  /** Deepest first. */
  backlogs: Backlog[];
  /** Those that have waited longest, oldest first. */
  oldest: Backlog[];
}

/** An operator's handle on a group. It works whether or not a member runs. */
export interface Group<Data = unknown> {
  suspend: (key: string, duration?: string) => Promise<void>;
  resume: (key: string) => Promise<void>;
  /** Oldest first, 100 at a time by default. `after` is an id. */
  deadLetters: (page?: { after?: string; limit?: number }) => Promise<DeadLetter<Data>[]>;
  /** Sends a dead letter again, to this group alone, at the end of its key's channel. */
  replay: (id: string) => Promise<void>;
  discard: (id: string) => Promise<void>;
  /** Lists 20 backlogs by default. */
  inspect: (options?: { limit?: number }) => Promise<Inspection>;
  /** Forgets a group that has no members, so that it no longer keeps messages from being reclaimed. */
  remove: () => Promise<void>;
}

export interface Contract {
  identifiers: string;
  order: string;
  delivery: string;
  resume: string;
  lifecycle: string;
  backpressure: string;
}

/** A class of channels, one for each key. */
export interface Channels<Data = unknown> {
  readonly contract: Contract;
  /** Resolves once the broker has the message. `id` deduplicates it within its key. */
  send: (key: string, data: Data, options?: { id?: string; trace?: Trace }) => Promise<void>;
  /** Returning from the handler acknowledges a message, and a throw retries it. */
  consume: (options: ConsumeOptions, handler: (message: Message<Data>) => unknown) => Promise<Consumer>;
  /** Replays what is kept after a cursor, and then follows until the signal aborts. */
  read: (key: string, options?: { after?: string; signal?: AbortSignal }) => AsyncIterableIterator<Reading<Data>>;
  group: (name: string) => Group<Data>;
  groups: () => Promise<string[]>;
  /** Stops the consumers and readers, and waits for the sends that are under way. */
  close: () => Promise<void>;
}

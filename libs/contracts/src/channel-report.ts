import type { ChannelKey, Rate } from './channels.js';
import type { Page } from './task.js';

// What an operator sees of the channels.

export const CHANNEL_CLASSES = ['user', 'work', 'inbox', 'events', 'output', 'transient_output'] as const;
export type ChannelClassName = (typeof CHANNEL_CLASSES)[number];

/** What every channel of a class promises. */
export interface ChannelContract {
  identifiers: string;
  order: string;
  /** The guarantee, with its deduplication key. */
  delivery: string;
  resume: string;
  lifecycle: string;
  backpressure: string;
}

export interface ChannelBacklog {
  key: ChannelKey;
  backlog: number;
  /** How long the oldest has waited. */
  age_ms: number;
  consumers: string[];
  suspended: boolean;
}

export interface SuspensionView {
  key: ChannelKey;
  /** Null until it is resumed. */
  until: string | null;
}

export interface Resumption {
  key: ChannelKey;
  was_suspended: boolean;
}

export interface ChannelClass {
  class: ChannelClassName;
  contract: ChannelContract;
  backlog: number;
  deepest: ChannelBacklog[];
  consumers: string[];
  suspensions: SuspensionView[];
}

export interface ChannelReport extends Page<ChannelClass> {
  rates: Rate[];
  /** No owner answered for these, so what waits in their `user` and `work` channels is not counted. */
  unanswered_partitions: number[];
}

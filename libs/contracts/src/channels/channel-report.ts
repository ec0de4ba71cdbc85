import type { ChannelKey, Rate } from './channels.js';
import type { Page } from '../tasks/task.js';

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

export interface ReportedKey extends ChannelKey {
  /** The inbox's name for a session, which the ids of its tasks start with. */
  session_key?: string;
}

export interface ChannelBacklog {
  key: ReportedKey;
  backlog: number;
  /** How long the oldest has waited. */
  age_ms: number;
  /** The task of the oldest, and whose it is. The inbox holds commands, and names neither. */
  task_id?: string;
  owner?: string;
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
  /** Null for the inbox if the broker did not count it in time. */
  backlog: number | null;
  deepest: ChannelBacklog[];
  oldest: ChannelBacklog[];
  consumers: string[];
  suspensions: SuspensionView[];
}

/** The turns that wait for one version of an agent in one environment, whatever their channels. */
export interface AgentBacklog extends Pick<ChannelBacklog, 'backlog' | 'age_ms' | 'consumers'> {
  agent_id: string;
  version: string;
  environment: string;
}

export interface ChannelReport extends Page<ChannelClass> {
  /** Oldest first. */
  agents: AgentBacklog[];
  rates: Rate[];
  /** No owner answered for these, so what waits in their `user` and `work` channels is not counted. */
  unanswered_partitions: number[];
}

/** A command that the inbox gave up. */
export interface DeadLetter {
  id: string;
  key: ReportedKey;
  command: unknown;
  error: string;
  attempts: number;
  failed_at: string;
}

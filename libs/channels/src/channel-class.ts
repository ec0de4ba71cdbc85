import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { StreamConfig, StreamInfo } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { Link } from './broker/link.js';
import { NotSent } from './broker/publisher.js';
import { partitionOf } from './keys.js';
import { checkChange, configOf, settingsIn, storageOf, withDefaults, type Settings } from './settings.js';
import { Stream, type StreamName } from './stream.js';
import { serially } from './timing.js';

const PATIENCE = 5000;

/** A class of channels in the broker: one stream for the messages of all its keys, and a small one for its state. */
export class ChannelClass {
  readonly messages: Stream;
  readonly state: Stream;
  readonly link: Link;
  /** As last seen in the broker, and what the class is created with if it is missing there. */
  settings: Settings;
  /** The identity of the message stream. Sequences mean nothing in another. */
  id = '';
  private checkedAt = -1;

  constructor(
    readonly nats: NatsConnection,
    name: StreamName,
    private readonly limits: Partial<StreamConfig> = {},
  ) {
    this.messages = new Stream(nats, name);
    this.state = new Stream(nats, { name: `STATE_${name.name}`, prefix: `ch-state.${name.name}` });
    this.link = new Link(nats);
    this.settings = withDefaults({});
  }

  /** Creates whichever stream is missing, and reports on the message stream. */
  readonly ensure = serially(async (): Promise<StreamInfo> => {
    const { connected, breaks } = this.link;
    if (!connected) throw new NotSent('The connection to NATS is broken');
    const info = await this.messages.open({ ...configOf(this.settings, randomUUID()), ...this.limits });
    this.settings = settingsIn(info.config);
    await this.state.open({
      storage: storageOf(this.settings),
      num_replicas: this.settings.replicas,
      allow_rollup_hdrs: true,
    });
    this.id = info.config.metadata?.id ?? '';
    this.checkedAt = breaks;
    return info;
  });

  /** Whether the streams have been seen since the connection last broke. */
  get checked(): boolean {
    return this.checkedAt === this.link.breaks;
  }

  /** Waits a while for a broken connection, and ensures the class. */
  async restore(): Promise<void> {
    await this.link.restored(PATIENCE);
    await this.ensure();
  }

  /** Ensures the class, and stores the settings that were asked for. */
  async configure(wishes: Partial<Settings>): Promise<void> {
    // In case it has to be created.
    this.settings = withDefaults(wishes);
    await this.ensure();
    const wanted = { ...this.settings, ...wishes };
    if (isDeepStrictEqual(wanted, this.settings)) return;
    checkChange(this.settings, wanted);
    await this.state.ensure({ num_replicas: wanted.replicas });
    await (await this.messages.manager).streams.update(this.messages.name, configOf(wanted, this.id));
    this.settings = wanted;
  }

  get partitions(): number[] {
    return Array.from({ length: this.settings.partitions }, (_, partition) => partition);
  }

  partitionOf(token: string): number {
    return partitionOf(token, this.settings.partitions);
  }

  /** A key's subject, or with no token the filter for a whole partition. */
  subject(partition: number, token = '*'): string {
    return `${this.messages.prefix}.${partition}.${token}`;
  }

  stateSubject(kind: 'place' | 'order' | 'dead' | 'trimmed', ...parts: (string | number)[]): string {
    return [this.state.prefix, kind, ...parts].join('.');
  }

  /** Where a group's members, or one partition's owner, hear what is not stored. */
  newsSubject(group: string, topic: 'members' | number): string {
    return `ch-news.${this.messages.name}.${group}.${topic}`;
  }
}

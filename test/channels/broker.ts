import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect } from '@jest/globals';
import { jetstreamManager, type JetStreamManager } from '@nats-io/jetstream';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { openChannels, type Channels, type ChannelsOptions, type Reading } from 'handbrain/channels';
import { findOldestNats, findServers, startNats, type Server } from '#servers';
import { IS_LONG } from '../support/long.js';

export { until } from '../support/up.js';

const programs = [(await findServers()).nats, ...(IS_LONG ? [await findOldestNats()] : [])];

export type Options = Omit<ChannelsOptions, 'servers' | 'name'>;
export type Named<Data> = Channels<Data> & { name: string; errors: unknown[] };

/** A real NATS, and a connection of its own with which to look at what the library does there. */
export class Broker {
  dir = '';
  server!: Server;
  nats!: NatsConnection;
  manager!: JetStreamManager;
  private classes = 0;
  private readonly opened: Pick<Channels, 'close'>[] = [];

  constructor(private readonly program: string) {}

  async start(): Promise<void> {
    this.dir ||= await mkdtemp(join(tmpdir(), 'handbrain-channels-'));
    const { port, password } = { ...(this.server as Partial<Server>) };
    this.server = await startNats({ program: this.program, dir: this.dir, port, password });
    this.nats = await this.connect();
    this.manager = await jetstreamManager(this.nats);
  }

  async kill(): Promise<void> {
    await this.nats.close();
    await this.server.stop('SIGKILL');
  }

  connect(): Promise<NatsConnection> {
    return connect({ servers: `127.0.0.1:${this.server.port}`, user: 'handbrain', pass: this.server.password });
  }

  /** Opens a new class, or with a name one that may exist. It is closed after the test. */
  async open<Data = number>(options: Options = {}, name = `class${++this.classes}`): Promise<Named<Data>> {
    const errors: unknown[] = [];
    const onError = (error: unknown) => errors.push(error);
    const channels = await openChannels<Data>({ servers: this.server.url, name, onError, ...options });
    this.opened.push(channels);
    return Object.assign(channels, { name, errors });
  }

  async stream({ name }: { name: string }) {
    return (await this.manager.streams.info(`CHANNELS_${name}`)).state;
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.opened.splice(0).map((channels) => channels.close()));
  }
}

/** Declares the tests for the newest NATS, and in the long run also for the oldest that is supported. */
export function onEachBroker(declare: (broker: Broker) => void): void {
  for (const program of programs) {
    describe(execFileSync(program, ['--version'], { encoding: 'utf8' }).trim(), () => {
      const broker = new Broker(program);
      beforeAll(() => broker.start());
      afterEach(() => broker.closeAll());
      afterAll(async () => {
        await broker.kill();
        await rm(broker.dir, { recursive: true });
      });
      declare(broker);
    });
  }
}

export const count = (length: number, from = 0): number[] => Array.from({ length }, (_, i) => from + i);

export async function sendAll(channels: Channels<number>, key: string, numbers: number[]): Promise<void> {
  await Promise.all(numbers.map((n) => channels.send(key, n)));
}

/** Something that a handler waits at until the test opens it. */
export function gate(): { passed: Promise<void>; open: () => void } {
  let open = (): void => undefined;
  const passed = new Promise<void>((resolve) => (open = resolve));
  return { passed, open };
}

/** What was handled, by key. */
export class Seen<Data = number> {
  total = 0;
  private readonly byKey = new Map<string, Data[]>();

  readonly add = ({ key, data }: { key: string; data: Data }): void => {
    this.byKey.set(key, this.of(key));
    this.of(key).push(data);
    this.total += 1;
  };

  of(key: string): Data[] {
    return this.byKey.get(key) ?? [];
  }
}

export async function take<Data>(readings: AsyncIterable<Reading<Data>>, length: number): Promise<Reading<Data>[]> {
  const taken: Reading<Data>[] = [];
  for await (const reading of readings) if (taken.push(reading) === length) break;
  return taken;
}

export const refusal = (code: string, message: RegExp): unknown =>
  expect.objectContaining({ name: 'ChannelError', code, message: expect.stringMatching(message) });

import { EventEmitter, setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { AuthorizationError, PermissionViolationError, type NatsConnection } from '@nats-io/transport-node';
import { LRUCache } from 'lru-cache';
import { coalesceWrites } from '#channels';
import { assertUnderstood, MESSAGE_FORMAT, Refusal, tokenIdIn } from '#contracts';
import { createLogger, type About, type Logger } from '#telemetry';
import { tracer } from '#telemetry/tracing';
import { Bus } from './bus.js';
import { Dialer, type Login } from './dialer.js';
import { dependsOn } from './metrics/vitals.js';
import { persist } from './repeat.js';
import type { Request } from './replies.js';
import type { CommonSettings } from './settings.js';

const PATIENCE = 3000;

/** A service's place in the mesh: its one connection, and what every part of it needs. */
export class Mesh extends EventEmitter<{ reconnect: [] }> {
  readonly bus: Bus;
  private readonly stopping = new AbortController();
  readonly signal = this.stopping.signal;
  private readonly complaints = new LRUCache<string, true>({ max: 100, ttl: 5000 });
  private onFailure?: (error: Error) => void;
  /** Rejects when it cannot go on, as when its credential no longer works. Running on would hide that, so unhandled it ends the process. */
  readonly failed = new Promise<never>((_, reject) => (this.onFailure = reject));
  /** Once `partitionCount` has asked. It never changes. */
  partitions?: number;

  private constructor(
    readonly name: string,
    readonly nats: NatsConnection,
    readonly log: Logger,
    readonly lease: number,
    dialer: Dialer,
  ) {
    super();
    coalesceWrites(nats);
    this.bus = new Bus(nats, name);
    setMaxListeners(0, this.signal, this);
    dependsOn(tokenIdIn(name) ? 'worker' : name, 'nats', () => this.connected);
    void this.watch(dialer);
  }

  /** `name` is who the service is on the wire. Waits for NATS, and reconnects for as long as it takes. */
  static async join(name: string, settings: CommonSettings, login?: Login): Promise<Mesh> {
    const log = createLogger(name, settings);
    const dialer = new Dialer(name, settings, login);
    let last = '';
    const connecting = dialer.connect((error) => {
      last = error instanceof AuthorizationError ? ', whose logins the state service checks' : ` (${error.message})`;
    });
    const nats = await sayIfSlow(connecting, log, () => dialer.where + last);
    if (nats.info?.jetstream) return new Mesh(name, nats, log, settings.HANDBRAIN_LEASE, dialer);
    await nats.close();
    throw new Error(`${dialer.where} runs without JetStream. Start it with -js.`);
  }

  get connected(): boolean {
    return this.bus.client.connected;
  }

  async partitionCount(): Promise<number> {
    return (this.partitions ??= (await this.bus.state('mesh', {})).partitions);
  }

  /** Waits for something that the service cannot start without. */
  waitFor<T>(what: string, attempt: () => Promise<T>): Promise<T> {
    let last = '';
    const noting = (): Promise<T> =>
      attempt().catch((error: unknown) => {
        last = ` (${(error as Error).message})`;
        throw error;
      });
    return sayIfSlow(
      persist(noting, () => !this.signal.aborted),
      this.log,
      () => what + last,
    );
  }

  /** Tells whoever listens now. Nothing may depend on it arriving. */
  broadcast(subject: string, data: unknown = null): void {
    if (!this.nats.isClosed())
      this.nats.publish(subject, Buffer.from(JSON.stringify({ format: MESSAGE_FORMAT, data })));
  }

  /** Returns a function that stops listening. */
  listen(subject: string, hear: (data: never) => void): () => void {
    const subscription = this.nats.subscribe(subject, {
      callback: (error, message) => {
        try {
          if (error) throw error;
          const { format, data } = message.json<Request<never>>();
          assertUnderstood(format, `A message on ${subject}`);
          hear(data);
        } catch (fault) {
          this.complain(fault);
        }
      },
    });
    return () => subscription.unsubscribe();
  }

  /** For errors in background work that will be tried again. An outage is logged once, not by each of its victims. */
  readonly complain = (error: unknown, about?: About): void => {
    if (error instanceof Refusal && error.code === 'unauthorized') {
      this.fail(error);
      return;
    }
    const expected = this.signal.aborted || !this.connected || (error instanceof Refusal && error.temporary);
    const isNews = !expected && !this.complaints.has(String(error));
    if (isNews) this.complaints.set(String(error), true);
    this.log[isNews ? 'warn' : 'debug']({ ...about, err: error }, 'Background work failed, and will be tried again');
  };

  /** Ends the service. */
  readonly fail = (error: Error): void => {
    if (!this.signal.aborted) this.onFailure?.(error);
  };

  async leave(): Promise<void> {
    this.stopping.abort();
    if (this.connected)
      await Promise.race([this.nats.flush(), delay(PATIENCE, undefined, { ref: false })]).catch(this.complain);
    this.bus.client.close();
    await Promise.all([this.nats.close(), tracer?.stop()]);
  }

  private async watch(dialer: Dialer): Promise<void> {
    for await (const status of this.nats.status()) {
      if (status.type === 'disconnect' && this.connected) {
        this.log.warn('Lost the connection to NATS');
        this.bus.client.close();
      } else if (status.type === 'reconnect' && !this.connected) {
        this.log.warn('Reconnected to NATS');
        this.bus.client.connected = true;
        this.emit('reconnect');
      } else if (status.type === 'error') {
        const refusal = dialer.refusal(status.error);
        if (refusal) this.fail(refusal);
        if (status.error instanceof PermissionViolationError) {
          this.log.error(`NATS: ${status.error.message}. Is this its own login, from this version's nats-config?`);
        }
      }
    }
    const error = await this.nats.closed();
    if (error) this.fail(error);
  }
}

async function sayIfSlow<T>(waiting: Promise<T>, log: Logger, what: () => string): Promise<T> {
  const timer = setTimeout(() => log.warn(`Waiting for ${what()}`), PATIENCE);
  return waiting.finally(() => clearTimeout(timer));
}

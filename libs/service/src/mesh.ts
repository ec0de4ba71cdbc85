import { EventEmitter, setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { coalesceWrites, serversIn } from '#channels';
import { assertUnderstood, MESSAGE_FORMAT, Refusal, subjects } from '#contracts';
import { createLogger, type Logger } from '#telemetry';
import { Bus } from './bus.js';
import { persist } from './repeat.js';
import type { Request } from './replies.js';
import type { CommonSettings } from './settings.js';

const PATIENCE = 3000;

/** A service's place in the mesh: its one connection, and what every part of it needs. */
export class Mesh extends EventEmitter<{ reconnect: [] }> {
  readonly bus: Bus;
  private readonly stopping = new AbortController();
  readonly signal = this.stopping.signal;

  private constructor(
    readonly name: string,
    readonly nats: NatsConnection,
    readonly log: Logger,
    readonly lease: number,
  ) {
    super();
    coalesceWrites(nats);
    this.bus = new Bus(nats, name);
    setMaxListeners(0, this.signal, this);
    void this.watch();
  }

  /** `name` is who the service is on the wire. Waits for NATS, and reconnects for as long as it takes. */
  static async join(name: string, settings: CommonSettings): Promise<Mesh> {
    const log = createLogger(name, settings.HANDBRAIN_LOG);
    const options = serversIn(settings.HANDBRAIN_NATS_URL, 'HANDBRAIN_NATS_URL');
    const connecting = connect({
      ...options,
      name,
      inboxPrefix: subjects.replies(name),
      waitOnFirstConnect: true,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 100,
      pingInterval: 5000,
      noAsyncTraces: true,
    });
    const nats = await sayIfSlow(connecting, log, `NATS at ${String(options.servers)}`).catch((error: unknown) => {
      throw new Error(`Cannot use NATS at ${String(options.servers)}: ${(error as Error).message}`);
    });
    if (nats.info?.jetstream) return new Mesh(name, nats, log, settings.HANDBRAIN_LEASE);
    await nats.close();
    throw new Error(`NATS at ${String(options.servers)} runs without JetStream. Start it with -js.`);
  }

  get connected(): boolean {
    return this.bus.client.connected;
  }

  /** Waits for something that the service cannot start without. */
  waitFor<T>(what: string, attempt: () => Promise<T>): Promise<T> {
    return sayIfSlow(
      persist(attempt, () => !this.signal.aborted),
      this.log,
      what,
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
  readonly complain = (error: unknown): void => {
    const expected = this.signal.aborted || !this.connected || (error instanceof Refusal && error.temporary);
    this.log[expected ? 'debug' : 'warn']({ err: error }, 'Background work failed, and will be tried again');
  };

  async leave(): Promise<void> {
    this.stopping.abort();
    if (this.connected)
      await Promise.race([this.nats.flush(), delay(PATIENCE, undefined, { ref: false })]).catch(this.complain);
    this.bus.client.close();
    await this.nats.close();
  }

  private async watch(): Promise<void> {
    for await (const { type } of this.nats.status()) {
      if (type === 'disconnect') {
        this.log.warn('Lost the connection to NATS');
        this.bus.client.close();
      } else if (type === 'reconnect') {
        this.log.warn('Reconnected to NATS');
        this.bus.client.connected = true;
        this.emit('reconnect');
      }
    }
    const error = await this.nats.closed();
    // NATS gives up only on a credential that no longer works. Running on, deaf, would hide that.
    if (!error || this.signal.aborted) return;
    process.nextTick(() => {
      throw error;
    });
  }
}

async function sayIfSlow<T>(waiting: Promise<T>, log: Logger, what: string): Promise<T> {
  const timer = setTimeout(() => log.warn(`Waiting for ${what}`), PATIENCE);
  return waiting.finally(() => clearTimeout(timer));
}

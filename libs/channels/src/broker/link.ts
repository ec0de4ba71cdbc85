import { createInbox, type ConnectionOptions, type NatsConnection } from '@nats-io/transport-node';

/** What a connection has been through. The broker forgets pulls when it breaks, and may come back with less. */
export class Link {
  connected = true;
  /** How often it has broken. */
  breaks = 0;
  private readonly listeners = new Set<() => void>();

  constructor(nats: NatsConnection) {
    void this.watch(nats);
  }

  /** Returns a function that stops listening. */
  onReconnect(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves once it is connected, or the time is up. */
  async restored(millis: number): Promise<void> {
    if (this.connected) return;
    await new Promise<void>((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        forget();
        resolve();
      };
      const [timer, forget] = [setTimeout(done, millis), this.onReconnect(done)];
    });
  }

  private async watch(nats: NatsConnection): Promise<void> {
    for await (const { type } of nats.status()) {
      if (type === 'disconnect') {
        this.connected = false;
        this.breaks += 1;
      } else if (type === 'reconnect') {
        this.connected = true;
        for (const listener of [...this.listeners]) listener();
      }
    }
  }
}

/** A new subject for replies, under the prefix that the connection may read. */
export function replySubject(nats: NatsConnection): string {
  return createInbox((nats as NatsConnection & { options: ConnectionOptions }).options.inboxPrefix);
}

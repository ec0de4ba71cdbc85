import type { NatsConnection } from '@nats-io/transport-node';

/**
 * Makes a connection write to its socket once for each turn of the event loop. Left alone it writes once for each
 * callback, and under load those system calls cost more than anything else. The client has no setting for this.
 */
export function coalesceWrites(nats: NatsConnection): void {
  const { protocol } = nats as unknown as { protocol: { flushPending: () => void } };
  const flush = protocol.flushPending.bind(protocol);
  let scheduled = false;
  protocol.flushPending = () => {
    if (scheduled) return;
    scheduled = true;
    setImmediate(() => {
      scheduled = false;
      flush();
    });
  };
}

import type { NatsConnection } from '@nats-io/transport-node';

interface Protocol {
  flushPending: () => void;
}

const protocolOf = (nats: NatsConnection): Protocol => (nats as unknown as { protocol: Protocol }).protocol;

/**
 * Makes a connection write to its socket once for each turn of the event loop. Left alone it writes once for each
 * callback, and under load those system calls cost more than anything else. The client has no setting for this.
 */
export function coalesceWrites(nats: NatsConnection): void {
  let scheduled = false;
  protocolOf(nats).flushPending = () => {
    if (scheduled) return;
    scheduled = true;
    setImmediate(() => {
      scheduled = false;
      writeNow(nats);
    });
  };
}

/** For what another process should be at work on during the rest of this turn. */
export function writeNow(nats: NatsConnection): void {
  const protocol = protocolOf(nats);
  (Object.getPrototypeOf(protocol) as Protocol).flushPending.call(protocol);
}

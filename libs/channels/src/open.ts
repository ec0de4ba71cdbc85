import { setMaxListeners } from 'node:events';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import type { Channels, ChannelsOptions } from './api.js';
import { coalesceWrites } from './broker/coalesce.js';
import { serversIn } from './broker/servers.js';
import { ChannelClass } from './channel-class.js';
import { memberFor } from './consuming/consume.js';
import type { Member } from './consuming/member.js';
import { listGroups } from './consuming/place.js';
import { contractOf } from './contract.js';
import { ChannelError, messageOf, unavailable } from './error.js';
import { tokenOf } from './keys.js';
import { groupOf, type Guard } from './operating/group.js';
import { checkFunction, checkOptions, nameIn, refuse } from './options.js';
import { payloadOf } from './payload.js';
import { Reader } from './reader.js';
import { deduplicationHeaders, Sender } from './sender.js';
import { wishesIn } from './settings.js';
import { traceHeaders } from './trace.js';

const OPTIONS = ['servers', 'name', 'delivery', 'partitions', 'capacity', 'retention', 'replicas', 'onError'];

/** Connects to NATS, and creates the class if it is new. */
export async function openChannels<Data = unknown>(options: ChannelsOptions): Promise<Channels<Data>> {
  checkOptions('openChannels', options, OPTIONS);
  const name = nameIn('name', options.name);
  const wishes = wishesIn(options);
  const { onError = (error: unknown) => console.error(`channels ${name}: ${messageOf(error)}`) } = options;
  checkFunction('onError', onError);
  const nats = await connectTo(options.servers, name);
  const of = new ChannelClass(nats, { name: `CHANNELS_${name}`, prefix: `ch.${name}` });
  try {
    await of.configure(wishes);
  } catch (error) {
    await nats.close();
    unavailable(error);
  }
  // Apart from the library's own work, so that a throw in it cannot leave that half done.
  return channelsOf(of, (error) => queueMicrotask(() => onError(error)));
}

async function connectTo(urls: unknown, name: string): Promise<NatsConnection> {
  const servers = serversIn(urls, 'servers');
  const fail = (why: string): never => {
    throw new ChannelError('unavailable', `Cannot use NATS at ${String(servers.servers)}: ${why}`);
  };
  const patience = { maxReconnectAttempts: -1, reconnectTimeWait: 100, pingInterval: 5000 };
  const nats = await connect({ ...servers, ...patience, name: `channels ${name}`, noAsyncTraces: true }).catch(
    (error: unknown) => fail(messageOf(error)),
  );
  coalesceWrites(nats);
  if (nats.info?.jetstream) return nats;
  await nats.close();
  return fail('it runs without JetStream. Start it with -js.');
}

function channelsOf<Data>(of: ChannelClass, onError: (error: unknown) => void): Channels<Data> {
  const { nats, link } = of;
  const sender = new Sender(of);
  const members = new Set<Member>();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let maxPayload = 0;
  let closed: Promise<void> | undefined;
  /** Handlers that are draining may still send. */
  let drained = false;

  const checkOpen = (over = drained): void => {
    if (over || nats.isClosed()) throw new ChannelError('closed', 'These channels are closed');
  };
  /** An outage is no news to each of its victims. */
  const onFault = (error: unknown): void => {
    if (link.connected && !nats.isClosed()) onError(error);
  };
  const guard: Guard = async (call) => {
    checkOpen();
    if (!of.checked) await of.restore().catch(unavailable);
    return call().catch(unavailable);
  };
  const close = async (): Promise<void> => {
    closing.abort();
    await Promise.all([...members].map((member) => member.stop()));
    drained = true;
    await sender.idle();
    await nats.close();
  };
  // The client gives up only on a credential that no longer works.
  void nats.closed().then((error) => {
    if (error) onError(new ChannelError('closed', `NATS closed the connection: ${error.message}`, { cause: error }));
    return (closed ??= close());
  });

  return {
    get contract() {
      return contractOf(of.settings);
    },
    async send(key, data, options) {
      checkOpen();
      if (options !== undefined) checkOptions('send', options, ['id', 'trace']);
      const token = tokenOf(key);
      const payload = payloadOf(data, (maxPayload = nats.info?.max_payload ?? maxPayload));
      const headers = options && { ...deduplicationHeaders(token, options.id), ...traceHeaders(options.trace) };
      await sender.send(of.subject(of.partitionOf(token), token), payload, headers);
    },
    consume: (options, handler) =>
      guard(async () => {
        checkOpen(closing.signal.aborted);
        const member = memberFor(of, options, handler, onError, onFault);
        members.add(member);
        const stop = (): Promise<void> => member.stop().finally(() => members.delete(member));
        await member.start().catch((error: unknown) => stop().then(() => unavailable(error)));
        return { stop };
      }),
    read(key, options = {}) {
      checkOpen(closing.signal.aborted);
      checkOptions('read', options, ['after', 'signal']);
      const { after, signal } = options as Record<string, unknown>;
      if (after != null && typeof after !== 'string') refuse('after', 'a cursor', after);
      if (signal !== undefined && !(signal instanceof AbortSignal)) refuse('signal', 'an AbortSignal', signal);
      return new Reader(of, tokenOf(key), after ?? undefined, [closing.signal, ...(signal ? [signal] : [])], onFault);
    },
    group: (name) => groupOf(of, nameIn('group', name), sender, guard),
    groups: () => guard(() => listGroups(of)),
    close: () => (closed ??= close()),
  };
}

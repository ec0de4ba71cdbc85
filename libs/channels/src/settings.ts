import { DiscardPolicy, StorageType, type StreamConfig } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import type { ClassOptions, Delivery } from './api.js';
import { ChannelError } from './error.js';
import { countIn, millisIn, refuse } from './options.js';

/** What is stored with a class, in its message stream's configuration. */
export interface Settings {
  delivery: Delivery;
  partitions: number;
  capacity: number;
  retention: number;
  replicas?: number;
}

const FORMAT = 1;
const DELIVERIES: unknown[] = ['at_least_once', 'at_most_once'];
export const MAX_REPLICAS = 5;
const DEDUPLICATION = 120_000;

/** The settings that were asked for, and no others. */
export function wishesIn({ delivery, partitions, capacity, retention, replicas }: ClassOptions): Partial<Settings> {
  if (delivery !== undefined && !DELIVERIES.includes(delivery)) refuse('delivery', DELIVERIES.join(' or '), delivery);
  return {
    ...(delivery !== undefined && { delivery }),
    ...(partitions !== undefined && { partitions: countIn('partitions', partitions, 256) }),
    ...(capacity !== undefined && { capacity: countIn('capacity', capacity, 1_000_000_000) }),
    ...(retention !== undefined && { retention: millisIn('retention', retention, 100) }),
    ...(replicas !== undefined && { replicas: countIn('replicas', replicas, MAX_REPLICAS) }),
  };
}

export function withDefaults(wishes: Partial<Settings>): Settings {
  const retention = wishes.delivery === 'at_most_once' ? 60_000 : 3_600_000;
  return { delivery: 'at_least_once', partitions: 8, capacity: 100_000, retention, ...wishes };
}

export const isLossy = ({ delivery }: Settings): boolean => delivery === 'at_most_once';

export const storageOf = (settings: Settings): StorageType =>
  isLossy(settings) ? StorageType.Memory : StorageType.File;

export const deduplicationOf = (settings: Settings): number =>
  isLossy(settings) ? Math.min(DEDUPLICATION, settings.retention) : DEDUPLICATION;

/** `id` tells the stream from any other that has had its name. */
export function configOf(settings: Settings, id: string): Partial<StreamConfig> {
  const { partitions, capacity, retention } = settings;
  return {
    storage: storageOf(settings),
    num_replicas: settings.replicas,
    discard: DiscardPolicy.New,
    discard_new_per_subject: true,
    max_msgs_per_subject: capacity,
    // An age limit deletes unconsumed messages too.
    max_age: isLossy(settings) ? nanos(retention) : 0,
    duplicate_window: nanos(deduplicationOf(settings)),
    metadata: { format: String(FORMAT), id, partitions: String(partitions), retention: String(retention) },
  };
}

export function settingsIn({
  name,
  storage,
  max_msgs_per_subject,
  num_replicas,
  metadata = {},
}: StreamConfig): Settings {
  if (metadata.format !== String(FORMAT)) {
    const format = metadata.format ?? 'none';
    throw new ChannelError('incompatible_class', `The stream ${name} has format ${format}, and ${FORMAT} is needed`);
  }
  return {
    delivery: storage === StorageType.Memory ? 'at_most_once' : 'at_least_once',
    partitions: Number(metadata.partitions),
    capacity: max_msgs_per_subject,
    retention: Number(metadata.retention),
    replicas: num_replicas,
  };
}

export function checkChange(stored: Settings, wanted: Settings): void {
  const forbid = (name: keyof Settings, why: string): never => {
    throw new ChannelError('incompatible_class', `${name} is ${stored[name]}, and cannot be ${wanted[name]}: ${why}`);
  };
  if (wanted.delivery !== stored.delivery) forbid('delivery', 'it is fixed when a class is created');
  if (wanted.partitions !== stored.partitions) forbid('partitions', 'keys would move, and lose their order');
  if (wanted.capacity < stored.capacity) forbid('capacity', 'the broker would drop messages to fit');
}

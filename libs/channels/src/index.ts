export { coalesceWrites } from './coalesce.js';
export { Inbox } from './inbox.js';
export { KeyedLog, type Retention } from './keyed-log.js';
export { ChannelFull } from './publisher.js';
export type { StreamName } from './stream.js';
export { WorkQueues } from './work-queues.js';
export type { WorkConsumer } from './work-consumer.js';

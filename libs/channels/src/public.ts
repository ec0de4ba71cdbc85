// `handbrain/channels`. Whatever is named here is promised.
export type { Channels, ChannelsOptions, ConsumeOptions, Consumer, Message, Reading } from './api.js';
export { ChannelError } from './error.js';
export { openChannels } from './open.js';

import type {
  ChannelKey,
  ChannelReport,
  DeadLetter,
  Page,
  PageQuery,
  Rate,
  Resumption,
  SuspensionView,
} from '#contracts';
import { get, pathTo, post, put, remove } from './calls.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';

export interface ChannelsClient {
  rates: () => Promise<{ rates: Rate[] }>;
  /** Replaces all rates. */
  putRates: (file: { rates: Rate[] }) => Promise<{ rates: Rate[] }>;
  /** Each class of channel, with its contract and its `limit` deepest and oldest backlogs. */
  channels: (query?: { limit?: number }) => Promise<ChannelReport>;
  /** For a duration, or until it is resumed. */
  suspendChannel: (key: ChannelKey, options?: { for?: string }) => Promise<SuspensionView>;
  resumeChannel: (key: ChannelKey) => Promise<Resumption>;
  /** The commands that the inbox gave up, oldest first. */
  deadLetters: (query?: PageQuery) => Promise<Page<DeadLetter>>;
  replayDeadLetter: (id: string) => Promise<{ id: string }>;
  discardDeadLetter: (id: string) => Promise<{ id: string }>;
}

export function channelsClient(gateway: Gateway): ChannelsClient {
  return {
    rates: () => request(gateway, get('/v1/rates')),
    putRates: (file) => request(gateway, put('/v1/rates', file)),
    channels: (query) => request(gateway, get('/v1/channels', query)),
    suspendChannel: (key, options) => request(gateway, post('/v1/channels/suspend', { key, for: options?.for })),
    resumeChannel: (key) => request(gateway, post('/v1/channels/resume', { key })),
    deadLetters: (query) => request(gateway, get('/v1/channels/dead-letters', query)),
    replayDeadLetter: async (id) => request(gateway, post(pathTo('channels', 'dead-letters', id, 'replay'), {})),
    discardDeadLetter: async (id) => request(gateway, remove(pathTo('channels', 'dead-letters', id))),
  };
}

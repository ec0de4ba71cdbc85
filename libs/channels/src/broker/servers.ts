import { unescape } from 'node:querystring';
import type { ConnectionOptions } from '@nats-io/transport-node';
import { ChannelError } from '../error.js';

/** The client does not read credentials from a URL. The error leaves the URLs out, as they may hold a password. */
export function serversIn(urls: unknown, setting: string): ConnectionOptions {
  const parsed = [urls]
    .flat()
    .join()
    .split(',')
    .map((text) => {
      const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
      if (url?.host) return url;
      throw new ChannelError(
        'invalid_option',
        `${setting}: must be like nats://host:4222, with any login before the host`,
      );
    });
  const [user, pass] = [parsed[0]?.username, parsed[0]?.password].map((part) => unescape(part ?? ''));
  return {
    servers: parsed.map((url) => url.host),
    ...(pass ? { user, pass } : user && { token: user }),
    ...(parsed[0]?.protocol === 'tls:' && { tls: {} }),
  };
}

import { HOST, startServer, type Kind, type Server, type ServerOptions } from './server.js';

export const redis: Kind = {
  name: 'Redis',
  // The config comes by standard input, as Redis reads a config file's path as a glob.
  args: (dir) => ['-', '--set-proc-title', 'no', '--dir', dir],
  config: ({ port, password }) => `bind ${HOST}
port ${port}
requirepass ${JSON.stringify(password)}
appendonly yes
appendfsync always
maxmemory-policy noeviction
save ""
# A rewrite copies all the data. By default a busy mesh would do that every few seconds.
auto-aof-rewrite-min-size 256mb
# Small trees and sessions then take one allocation each.
hash-max-listpack-value 1024
`,
  url: ({ port, password }) => `redis://:${encodeURIComponent(password)}@${HOST}:${port}`,
  ping: ({ password }) => `AUTH ${JSON.stringify(password)}\r\nPING\r\n`,
};

/** Resolves once the server has loaded its data. It syncs each write to disk before answering. `extra` adds to its configuration. */
export function startRedis({ extra = '', ...options }: ServerOptions & { extra?: string }): Promise<Server> {
  return startServer({ ...redis, config: (place) => redis.config(place) + extra }, options);
}

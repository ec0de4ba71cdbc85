import { join } from 'node:path';
import { HOST, startServer, type Kind, type Server, type ServerOptions } from './server.js';

const USER = 'handbrain';

export const nats: Kind = {
  name: 'NATS',
  args: (dir) => ['--config', join(dir, 'server.conf'), '--jetstream', '--store_dir', dir],
  config: ({ port, password }) => `listen: "${HOST}:${port}"
authorization { user: ${USER}, password: ${JSON.stringify(password)} }
`,
  url: ({ port, password }) => `nats://${USER}:${encodeURIComponent(password)}@${HOST}:${port}`,
  ping: ({ password }) => `CONNECT ${JSON.stringify({ user: USER, pass: password, verbose: false })}\r\nPING\r\n`,
};

/** Resolves once the server answers, with JetStream on. */
export function startNats(options: ServerOptions): Promise<Server> {
  return startServer(nats, options);
}

import { join } from 'node:path';
import { HOST, startServer, type Kind, type Server, type ServerOptions } from './server.js';

const USER = 'handbrain';

/** Gives the rest of the configuration. It must let this user in. */
type Access = (admin: { user: string; password: string }) => string;

const configWith =
  (access: Access): Kind['config'] =>
  ({ port, password }) =>
    `listen: "${HOST}:${port}"\n${access({ user: USER, password })}`;

export const nats: Kind = {
  name: 'NATS',
  args: (dir) => ['--config', join(dir, 'server.conf'), '--jetstream', '--store_dir', dir],
  config: configWith((admin) => `authorization ${JSON.stringify(admin)}\n`),
  url: ({ port, password }) => `nats://${USER}:${encodeURIComponent(password)}@${HOST}:${port}`,
  ping: ({ password }) => `CONNECT ${JSON.stringify({ user: USER, pass: password, verbose: false })}\r\nPING\r\n`,
};

/** Resolves once the server answers, with JetStream on. */
export function startNats({ access, ...options }: ServerOptions & { access?: Access }): Promise<Server> {
  return startServer(access ? { ...nats, config: configWith(access) } : nats, options);
}

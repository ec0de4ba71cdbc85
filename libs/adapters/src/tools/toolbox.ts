import type { Toolbox } from '#contracts';
import type { Agent } from '#sdk';
import { PermanentError } from '../outside/permanent-error.js';
import type { Server } from './server.js';

/** Nothing is loaded, started or connected to before a run needs it. */
export function toolboxOf(declared: Agent['tools'] = {}): Toolbox | undefined {
  const servers = Object.keys(declared);
  if (servers.length === 0) return undefined;
  const opened = new Map<string, Server>();

  async function open(name: string): Promise<Server> {
    const { Server } = await import('./server.js');
    const settings = declared[name];
    if (!settings) throw new PermanentError(`This agent no longer has the tool server "${name}"`);
    const server = opened.get(name) ?? new Server(name, settings);
    opened.set(name, server);
    return server;
  }

  return {
    servers,
    list: async (signal) => (await Promise.all(servers.map(async (name) => (await open(name)).list(signal)))).flat(),
    call: async (call) => (await open(call.server)).call(call),
    follow: async (handle, options) => (await open(handle.server)).follow(handle, options),
    cancel: async (handle, signal) => (await open(handle.server)).cancel(handle, signal),
  };
}

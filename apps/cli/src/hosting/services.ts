import type { Environment, Service } from '#service';
import { portInUse } from './port.js';

// Each is loaded on demand, as Nest takes about a second that other commands should not pay.

export const SERVICES = {
  gateway: async (env: Environment): Promise<Service & { url: string }> => {
    const { startGateway } = await import('#gateway');
    return startGateway(env).catch((error: unknown) => {
      const { code, port } = error as NodeJS.ErrnoException & { port: number };
      throw code === 'EADDRINUSE' ? portInUse(port) : error;
    });
  },
  runtime: async (env: Environment): Promise<Service> => (await import('#runtime')).startRuntime(env),
  registry: async (env: Environment): Promise<Service> => (await import('#registry')).startRegistry(env),
  state: async (env: Environment): Promise<Service> => (await import('#state')).startState(env),
};

/** For the NATS of `handbrain up`. */
export const WITHOUT_NATS_TLS = {
  HANDBRAIN_NATS_CA: undefined,
  HANDBRAIN_NATS_CERT: undefined,
  HANDBRAIN_NATS_KEY: undefined,
};

export const WORKER_DEFAULTS = { concurrency: 16, environment: 'default' };

export async function startWorker(
  options: { files: string[] } & typeof WORKER_DEFAULTS,
  env: Environment,
): Promise<Service> {
  return (await import('#worker')).startWorker(options, env);
}

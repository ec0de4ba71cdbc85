import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { z } from 'zod';
import { createLogger } from '#telemetry';
import { logSettings, readSettings, type Environment } from '../settings.js';
import { METRICS_TYPE, scrape } from './registry.js';
import { dependencies } from './vitals.js';

const PORT_RULE = 'must be a whole number from 0 to 65535';

const portSettings = logSettings.extend({
  HANDBRAIN_METRICS_PORT: z.coerce.number(PORT_RULE).int(PORT_RULE).min(0, PORT_RULE).max(65535, PORT_RULE),
  HANDBRAIN_METRICS_HOST: z.string().default('127.0.0.1'),
});

export type Phase = 'starting' | 'serving' | 'stopping';
type Answer = [status: number, text: string, type?: string];

async function readiness(phase: Phase): Promise<Answer> {
  if (phase !== 'serving') return [503, `It is ${phase}\n`];
  const missing = new Set((await dependencies()).filter(({ up }) => !up).map(({ dependency }) => dependency));
  return missing.size > 0 ? [503, `It is waiting for ${[...missing].join(' and ')}\n`] : [200, 'ok\n'];
}

async function answer(path: string | undefined, phase: Phase): Promise<Answer> {
  if (path === '/metrics') return [200, await scrape(), METRICS_TYPE];
  if (path === '/readyz') return readiness(phase);
  return path === '/healthz' ? [200, 'ok\n'] : [404, 'This port has /metrics, /healthz and /readyz\n'];
}

/** Serves the process's metrics and probes, with no token, until the process ends. */
export async function openMetricsPort(env: Environment, phase: () => Phase): Promise<void> {
  const { HANDBRAIN_METRICS_PORT: port, HANDBRAIN_METRICS_HOST: host, ...logging } = readSettings(portSettings, env);
  const log = createLogger('metrics', logging);
  const server = createServer(({ url }, response) => {
    const send = ([status, text, type = 'text/plain; charset=utf-8']: Answer): void =>
      void response.writeHead(status, { 'content-type': type }).end(text);
    answer(url?.split('?')[0], phase()).then(send, (error: unknown) => {
      log.error({ err: error }, 'A scrape failed');
      send([500, 'The scrape failed. The log has the cause.\n']);
    });
  });
  await once(server.listen(port, host).unref(), 'listening').catch((error: unknown) => {
    const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    throw new Error(
      taken
        ? `HANDBRAIN_METRICS_PORT: port ${port} is in use. Give each process a port of its own.`
        : `HANDBRAIN_METRICS_HOST and HANDBRAIN_METRICS_PORT: ${(error as Error).message}`,
    );
  });
  log.info({ host, port: (server.address() as AddressInfo).port }, 'Serving metrics');
}

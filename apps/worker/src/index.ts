import { z } from 'zod';
import { readAgents, toolboxOf } from '#adapters';
import { DEFAULT_ENVIRONMENT, IDENTIFIER, IDENTIFIER_RULE } from '#contracts';
import { assertDeclarable } from '#contracts/schemas';
import { serve } from '#execution';
import {
  commonSettings,
  duration,
  Mesh,
  readSettings,
  startMicroservice,
  startTracing,
  type Environment,
  type Service,
} from '#service';
import { Heartbeats } from './heartbeats.js';
import { loginOf } from './login.js';
import { OPTIONS, type WorkerOptions } from './options.js';
import { Presence } from './presence.js';
import { Worker } from './worker.js';

const workerSettings = commonSettings.extend({
  HANDBRAIN_TOKEN: z.string().optional(),
  HANDBRAIN_GRACE: duration('10s', '0ms'),
  HANDBRAIN_OFFER_TIMEOUT: duration('5s'),
});

/** A worker computes. It keeps nothing that it could not lose, and can only propose. */
export async function startWorker(
  {
    files,
    concurrency = 16,
    environment = DEFAULT_ENVIRONMENT,
  }: { files: string[]; concurrency?: number; environment?: string },
  env: Environment,
): Promise<Service> {
  const settings = readSettings(workerSettings, env);
  if (!IDENTIFIER.test(environment)) throw new Error(`The environment ${IDENTIFIER_RULE}`);
  // Before the agents load, as a tracer that they get earlier would stay silent.
  await startTracing('worker', env);
  const read = (await Promise.all(files.map((file) => readAgents(file)))).flat();
  const deferred = read.filter((one) => typeof one === 'function');
  const agents = serve(
    read.filter((one) => typeof one !== 'function'),
    toolboxOf,
  );
  assertDeclarable(agents);
  const { HANDBRAIN_GRACE: grace, HANDBRAIN_OFFER_TIMEOUT: offerTimeout } = settings;
  const options: WorkerOptions = { agents, deferred, concurrency, environment, grace, offerTimeout };
  const { name, login } = loginOf(settings.HANDBRAIN_NATS_URL, settings.HANDBRAIN_TOKEN);
  const mesh = await Mesh.join(name, settings, login);
  if (settings.HANDBRAIN_TOKEN && !login)
    mesh.log.warn(
      `HANDBRAIN_TOKEN is not a worker's token, so this worker has the NATS URL's login, and the tenant "default"`,
    );
  return startMicroservice(mesh, {
    providers: [{ provide: OPTIONS, useValue: options }, Heartbeats, Presence, Worker],
  });
}

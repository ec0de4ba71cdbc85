import { RUNTIME } from '#contracts';
import { Mesh, readSettings, startMicroservice, startTracing, Workers, type Environment, type Service } from '#service';
import { Committer } from './commands/committer.js';
import { DirectoryCopy } from './directory-copy.js';
import { Dispatch } from './dispatch/dispatch.js';
import { Gauges } from './metrics/gauges.js';
import { History } from './metrics/history.js';
import { Outbox } from './commands/outbox.js';
import { Ownership } from './partitions/ownership.js';
import { RuntimeController } from './runtime.controller.js';
import { runtimeSettings, SETTINGS } from './settings.js';
import { WorkRelay } from './dispatch/work-relay.js';

/** The runtime decides. It runs no agent code, and keeps nothing that state does not have, which may run beside it. */
export async function startRuntime(env: Environment, state?: Service): Promise<Service> {
  const settings = readSettings(runtimeSettings, env);
  await startTracing(RUNTIME, env);
  const mesh = await Mesh.join(RUNTIME, settings);
  mesh.bus.beside = state?.ask;
  return startMicroservice(mesh, {
    controllers: [RuntimeController],
    providers: [
      { provide: SETTINGS, useValue: settings },
      Committer,
      DirectoryCopy,
      Dispatch,
      Gauges,
      History,
      Outbox,
      Ownership,
      Workers,
      WorkRelay,
    ],
  });
}

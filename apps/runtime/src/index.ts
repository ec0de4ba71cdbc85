import { RUNTIME } from '#contracts';
import { Mesh, readSettings, startMicroservice, startTracing, Workers, type Environment, type Service } from '#service';
import { Committer } from './committer.js';
import { DirectoryCopy } from './directory-copy.js';
import { Dispatch } from './dispatch.js';
import { Gauges } from './metrics/gauges.js';
import { History } from './metrics/history.js';
import { Outbox } from './outbox.js';
import { Ownership } from './ownership.js';
import { RuntimeController } from './runtime.controller.js';
import { runtimeSettings, SETTINGS } from './settings.js';
import { WorkRelay } from './work-relay.js';

/** The runtime decides. It runs no agent code, and keeps nothing that state does not have. */
export async function startRuntime(env: Environment): Promise<Service> {
  const settings = readSettings(runtimeSettings, env);
  await startTracing(RUNTIME, env);
  return startMicroservice(await Mesh.join(RUNTIME, settings), {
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

import { z } from 'zod';
import {
  commonSettings,
  Mesh,
  readSettings,
  required,
  startMicroservice,
  type Environment,
  type Service,
} from '#service';
import { artifactsParts } from './artifacts/index.js';
import { Commits } from './commits.js';
import { Agents } from './directory/agents.js';
import { Auditor } from './directory/audit.js';
import { DirectoryController } from './directory/directory.controller.js';
import { DirectoryStore } from './directory/directory.js';
import { Leases } from './leases.js';
import { Ledger } from './ledger.js';
import { Lines } from './lines.js';
import { Inbox } from './listing/inbox.js';
import { Listing } from './listing/listing.js';
import { memory } from './memory/index.js';
import { Orders } from './orders.js';
import { Sessions } from './sessions.js';
import { StateController } from './state.controller.js';
import { Store } from './store.js';
import { Tokens } from './tokens.js';
import { Trees } from './trees.js';

const stateSettings = commonSettings.extend({
  HANDBRAIN_REDIS_URL: required,
  HANDBRAIN_PARTITIONS: z.coerce.number().int().min(1).max(256).optional(),
});

/** State keeps the facts. It is the only service that knows Redis. */
export async function startState(env: Environment): Promise<Service> {
  const settings = readSettings(stateSettings, env);
  const artifacts = artifactsParts(env);
  const mesh = await Mesh.join('state', settings);
  const store = new Store(mesh, settings.HANDBRAIN_REDIS_URL, settings.HANDBRAIN_PARTITIONS);
  return startMicroservice(mesh, {
    controllers: [StateController, DirectoryController, ...artifacts.controllers, ...memory.controllers],
    providers: [
      { provide: Store, useValue: store },
      Agents,
      Auditor,
      Commits,
      DirectoryStore,
      Leases,
      Ledger,
      Lines,
      Listing,
      Inbox,
      Orders,
      Sessions,
      Tokens,
      Trees,
      ...artifacts.providers,
      ...memory.providers,
    ],
  });
}

import { APP_INTERCEPTOR } from '@nestjs/core';
import { Mesh, readSettings, startMicroservice, type Environment, type Service } from '#service';
import { artifactsParts } from './artifacts/index.js';
import { auditTrailParts } from './audit-trail/index.js';
import { calloutParts } from './callout/index.js';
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
import { NodesController } from './listing/nodes.controller.js';
import { OverviewsController } from './listing/overviews.controller.js';
import { memory } from './memory/index.js';
import { Orders } from './orders.js';
import { push } from './push/index.js';
import { ReplicasInterceptor } from './replicas.interceptor.js';
import { rules } from './rules/index.js';
import { Sessions } from './sessions.js';
import { stateSettings } from './settings.js';
import { StateController } from './state.controller.js';
import { StatsController } from './stats/stats.controller.js';
import { Store } from './store.js';
import { SignInController } from './tokens/sign-in.controller.js';
import { TokensController } from './tokens/tokens.controller.js';
import { Tokens } from './tokens/tokens.js';
import { Trees } from './trees.js';

export * from './backup/index.js';
export * from './doctor/index.js';

/** State keeps the facts. It is the only service that knows Redis. */
export async function startState(env: Environment): Promise<Service> {
  const settings = readSettings(stateSettings, env);
  const parts = [artifactsParts(env), auditTrailParts(env), calloutParts(env), memory, push, rules];
  const mesh = await Mesh.join('state', settings);
  const store = new Store(mesh, settings);
  return startMicroservice(mesh, {
    controllers: [
      StateController,
      DirectoryController,
      OverviewsController,
      NodesController,
      StatsController,
      TokensController,
      SignInController,
      ...parts.flatMap(({ controllers }) => controllers),
    ],
    providers: [
      { provide: Store, useValue: store },
      ...(settings.HANDBRAIN_REDIS_REPLICAS > 0 ? [{ provide: APP_INTERCEPTOR, useClass: ReplicasInterceptor }] : []),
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
      ...parts.flatMap(({ providers }) => providers),
    ],
  });
}

import { nestModule, type Mesh } from '#service';
import { A2aController } from './a2a/index.js';
import { ArtifactsController } from './artifacts/artifacts.controller.js';
import { auditTrail, Trail } from './audit-trail/index.js';
import { Backend } from './backend.js';
import { ChannelsController } from './channels/channels.controller.js';
import { DeadLettersController } from './channels/dead-letters.controller.js';
import { DeadLetters } from './channels/dead-letters.js';
import { RatesController } from './channels/rates.controller.js';
import { Survey } from './channels/survey.js';
import { SignInController } from './dashboard/sign-in.controller.js';
import { AgentsController } from './directory/agents.controller.js';
import { TeamsController } from './directory/teams.controller.js';
import { Feed } from './events/feed.js';
import { Holds } from './events/holds.js';
import { SessionReader } from './events/session-reader.js';
import { Streams } from './events/streams.js';
import { HealthController } from './health.controller.js';
import { InboxController } from './inbox/inbox.controller.js';
import { McpController } from './mcp/mcp.controller.js';
import { MemoryController } from './memory/memory.controller.js';
import { MetricsController } from './metrics/metrics.controller.js';
import { pushProviders } from './push/index.js';
import { rules } from './rules/index.js';
import { SessionsController } from './sessions.controller.js';
import { SETTINGS, type GatewaySettings } from './settings.js';
import { Intake } from './tasks/intake.js';
import { MovesController } from './tasks/moves.controller.js';
import { TasksController } from './tasks/tasks.controller.js';
import { Tasks } from './tasks/tasks.js';
import { TokensController } from './tokens/tokens.controller.js';
import { Tokens } from './tokens/tokens.js';

/** Every controller, and what they share. */
export function gatewayModule(mesh: Mesh, settings: GatewaySettings): ReturnType<typeof nestModule> {
  const tokens = {
    provide: Tokens,
    inject: [Backend],
    useFactory: (backend: Backend) => new Tokens(mesh, backend, settings.HANDBRAIN_TOKEN),
  };
  const holds = {
    provide: Holds,
    inject: [Tokens],
    useFactory: (known: Tokens) => new Holds(known, settings.HANDBRAIN_MAX_STREAMS),
  };
  return nestModule(mesh, {
    controllers: [
      TasksController,
      MovesController,
      InboxController,
      SessionsController,
      AgentsController,
      TeamsController,
      ArtifactsController,
      MemoryController,
      ChannelsController,
      DeadLettersController,
      RatesController,
      TokensController,
      SignInController,
      HealthController,
      MetricsController,
      A2aController,
      McpController,
      ...auditTrail.controllers,
      ...rules.controllers,
    ],
    providers: [
      Backend,
      DeadLetters,
      Feed,
      Intake,
      SessionReader,
      Streams,
      Survey,
      Tasks,
      Trail,
      holds,
      tokens,
      { provide: SETTINGS, useValue: settings },
      ...pushProviders(mesh, settings),
    ],
  });
}

import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { GATEWAY } from '#contracts';
import { Mesh, nestModule, nestOptions, readSettings, startTracing } from '#service';
import type { Environment, Service } from '#service';
import { A2aController, a2aServer } from './a2a/index.js';
import { ArtifactsController } from './artifacts/artifacts.controller.js';
import { auditTrail, recordActs, Trail } from './audit-trail/index.js';
import { Backend } from './backend.js';
import { ChannelsController } from './channels/channels.controller.js';
import { DeadLettersController } from './channels/dead-letters.controller.js';
import { DeadLetters } from './channels/dead-letters.js';
import { RatesController } from './channels/rates.controller.js';
import { Survey } from './channels/survey.js';
import { serveDashboard } from './dashboard/files.js';
import { SignInController } from './dashboard/sign-in.controller.js';
import { AgentsController } from './directory/agents.controller.js';
import { TeamsController } from './directory/teams.controller.js';
import { Feed } from './events/feed.js';
import { Holds } from './events/holds.js';
import { SessionReader } from './events/session-reader.js';
import { Streams } from './events/streams.js';
import { HealthController } from './health.controller.js';
import { adapterFor } from './http/adapter.js';
import { requireToken } from './http/auth.js';
import { readJsonBodies, refuseBodiesUnder } from './http/bodies.js';
import { serveOpenApi } from './http/openapi.js';
import { ProblemFilter } from './http/problems.js';
import { InboxController } from './inbox/inbox.controller.js';
import { McpController, mcpServer } from './mcp/mcp.controller.js';
import { MemoryController } from './memory/memory.controller.js';
import { MetricsController } from './metrics/metrics.controller.js';
import { countRequests } from './metrics/requests.js';
import { pushProviders } from './push/index.js';
import { rules } from './rules/index.js';
import { SessionsController } from './sessions.controller.js';
import { gatewaySettings, SETTINGS } from './settings.js';
import { Intake } from './tasks/intake.js';
import { MovesController } from './tasks/moves.controller.js';
import { refuseOverflow } from './tasks/overflow.js';
import { TasksController } from './tasks/tasks.controller.js';
import { Tasks } from './tasks/tasks.js';
import { TokensController } from './tokens/tokens.controller.js';
import { Tokens } from './tokens/tokens.js';
import { traceRequests } from './tracing.js';

/** The gateway is the mesh's front door. It keeps no facts, so any replica can serve any call. */
export async function startGateway(env: Environment): Promise<Service & { url: string }> {
  const settings = readSettings(gatewaySettings, env);
  await startTracing(GATEWAY, env);
  const mesh = await Mesh.join(GATEWAY, settings);
  const adapter = adapterFor(mesh, settings);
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
  const module = nestModule(mesh, {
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
  const app = await NestFactory.create<NestFastifyApplication>(module, adapter, {
    ...nestOptions(mesh),
    bodyParser: false,
  });
  app.useGlobalFilters(new ProblemFilter(mesh.log));
  countRequests(adapter.getInstance());
  traceRequests(adapter.getInstance());
  requireToken(adapter.getInstance(), app.get(Tokens));
  refuseOverflow(adapter.getInstance(), app.get(Intake), mesh.log);
  readJsonBodies(adapter.getInstance());
  refuseBodiesUnder(adapter.getInstance(), '/a2a/', mesh.log, a2aServer);
  refuseBodiesUnder(adapter.getInstance(), '/mcp', mesh.log, mcpServer);
  recordActs(app);
  serveOpenApi(app);
  serveDashboard(adapter.getInstance());

  const close = (): Promise<void> => app.close().finally(() => mesh.leave());
  try {
    await app.listen(settings.HANDBRAIN_PORT, settings.HANDBRAIN_HOST);
  } catch (error) {
    await close();
    throw error;
  }
  return { url: await app.getUrl(), close };
}

import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { GATEWAY } from '#contracts';
import { Mesh, nestOptions, readSettings, startTracing } from '#service';
import type { Environment, Service } from '#service';
import { a2aServer } from './a2a/index.js';
import { recordActs } from './audit-trail/index.js';
import { serveDashboard } from './dashboard/files.js';
import { adapterFor } from './http/adapter.js';
import { requireToken } from './http/auth.js';
import { readJsonBodies, refuseBodiesUnder } from './http/bodies.js';
import { serveOpenApi } from './http/openapi.js';
import { ProblemFilter } from './http/problems.js';
import { mcpServer } from './mcp/mcp.controller.js';
import { countRequests } from './metrics/requests.js';
import { gatewayModule } from './module.js';
import { gatewaySettings } from './settings.js';
import { Intake } from './tasks/intake.js';
import { refuseOverflow } from './tasks/overflow.js';
import { Tokens } from './tokens/tokens.js';
import { traceRequests } from './tracing.js';

/** The gateway is the mesh's front door. It keeps no facts, so any replica can serve any call. */
export async function startGateway(env: Environment): Promise<Service & { url: string }> {
  const settings = readSettings(gatewaySettings, env);
  await startTracing(GATEWAY, env);
  const mesh = await Mesh.join(GATEWAY, settings);
  const adapter = adapterFor(mesh, settings);
  const app = await NestFactory.create<NestFastifyApplication>(gatewayModule(mesh, settings), adapter, {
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

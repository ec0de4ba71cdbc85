import { Module, type DynamicModule, type LoggerService, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { throwError } from 'rxjs';
import type { Ask } from './bus.js';
import { Mesh } from './mesh.js';
import { errorPacket } from './replies.js';
import { MeshServer } from './server.js';

/** A started service. */
export interface Service {
  close: () => Promise<void>;
  /** See `Mesh.failed`. */
  failed?: Promise<never>;
  ask?: Ask;
}

@Module({})
class ServiceModule {}

export function nestModule(mesh: Mesh, { controllers, providers = [] }: ModuleMetadata): DynamicModule {
  return { module: ServiceModule, controllers, providers: [{ provide: Mesh, useValue: mesh }, ...providers] };
}

export function nestOptions({ log }: Mesh): { logger: LoggerService; abortOnError: false } {
  const logger: LoggerService = {
    log: (message: unknown) => log.debug(String(message)),
    warn: (message: unknown) => log.warn(String(message)),
    error: (message: unknown) => log.error(String(message)),
  };
  return { logger, abortOnError: false };
}

/** Runs a Nest microservice on the mesh. Its shutdown hooks run while the connection is still open. */
export async function startMicroservice(mesh: Mesh, { controllers, providers = [] }: ModuleMetadata): Promise<Service> {
  const strategy = new MeshServer(mesh);
  const module = nestModule(mesh, {
    controllers,
    providers: [{ provide: MeshServer, useValue: strategy }, ...providers],
  });
  const app = await NestFactory.createMicroservice(module, { ...nestOptions(mesh), strategy });
  app.useGlobalFilters({ catch: (error: unknown) => throwError(() => errorPacket(error, mesh.log)) });
  const close = (): Promise<void> => app.close().finally(() => mesh.leave());
  try {
    await app.listen();
  } catch (error) {
    await close();
    throw error;
  }
  return { close, failed: mesh.failed, ask: strategy.ask };
}

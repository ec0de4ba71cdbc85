import type { ModuleMetadata } from '@nestjs/common';
import { Mesh, Workers, type Environment } from '#service';
import { Admission } from './admission.js';
import { ArtifactsController } from './artifacts.controller.js';
import { ChunkStore } from './chunk-store.js';
import { storeIn } from './place.js';
import { Sweeper } from './sweeper.js';

export function artifactsParts(env: Environment): Required<Pick<ModuleMetadata, 'controllers' | 'providers'>> {
  const { open } = storeIn(env);
  const store = { provide: ChunkStore, inject: [Mesh], useFactory: ({ log }: Mesh) => open(log) };
  return { controllers: [ArtifactsController], providers: [store, Admission, Sweeper, Workers] };
}

import { resolve } from 'node:path';
import type { ModuleMetadata } from '@nestjs/common';
import type { Environment } from '#service';
import { ArtifactsController } from './artifacts.controller.js';
import { ChunkStore } from './chunk-store.js';
import { Folder } from './folder.js';

export function artifactsParts(env: Environment): Required<Pick<ModuleMetadata, 'controllers' | 'providers'>> {
  const useValue = new Folder(resolve(env.HANDBRAIN_ARTIFACTS || '.handbrain/artifacts'));
  return { controllers: [ArtifactsController], providers: [{ provide: ChunkStore, useValue }] };
}

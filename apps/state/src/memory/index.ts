import type { ModuleMetadata } from '@nestjs/common';
import type { Environment } from '#service';
import { Intake } from './intake.js';
import { Memories } from './memories.js';
import { MemoryController } from './memory.controller.js';

export function memoryParts(_env: Environment): Required<Pick<ModuleMetadata, 'controllers' | 'providers'>> {
  return { controllers: [MemoryController], providers: [Intake, Memories] };
}

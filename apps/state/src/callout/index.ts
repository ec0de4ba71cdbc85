import type { ModuleMetadata } from '@nestjs/common';
import type { Environment } from '#service';

export function calloutParts(_env: Environment): Required<Pick<ModuleMetadata, 'controllers' | 'providers'>> {
  return { controllers: [], providers: [] };
}

import type { ModuleMetadata } from '@nestjs/common';
import { Mesh, readSettings, type Environment } from '#service';
import { Store } from '../store.js';
import { AuditTrailController } from './audit-trail.controller.js';
import { trimmingSettings, Trimming } from './trimming.js';

export function auditTrailParts(env: Environment): Required<Pick<ModuleMetadata, 'controllers' | 'providers'>> {
  const settings = readSettings(trimmingSettings, env);
  const useFactory = (store: Store, mesh: Mesh): Trimming => new Trimming(store, mesh, settings);
  return { controllers: [AuditTrailController], providers: [{ provide: Trimming, inject: [Store, Mesh], useFactory }] };
}

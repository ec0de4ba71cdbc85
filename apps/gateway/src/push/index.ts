import type { Provider } from '@nestjs/common';
import type { Mesh } from '#service';
import { Trail } from '../audit-trail/index.js';
import { Backend } from '../backend.js';
import type { GatewaySettings } from '../settings.js';
import { Pushes } from './pushes.js';
import { Rounds } from './rounds.js';

export type { Notification } from './courier.js';
export { Pushes };

export function pushProviders(mesh: Mesh, settings: GatewaySettings): Provider[] {
  const inject = [Backend, Trail];
  const pushes = (backend: Backend, trail: Trail): Pushes => new Pushes(backend, trail, settings.HANDBRAIN_PUSH_ALLOW);
  const rounds = (backend: Backend, trail: Trail): Rounds =>
    new Rounds(mesh, backend, async () => new (await import('./courier.js')).Courier(mesh, backend, trail, settings));
  return [
    { provide: Pushes, inject, useFactory: pushes },
    { provide: Rounds, inject, useFactory: rounds },
  ];
}

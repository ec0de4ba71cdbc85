import { Artifacts } from '#artifacts';
import type { Mesh } from './mesh.js';
import { persist } from './repeat.js';

/**
 * One tenant's artifacts, as state keeps them. `wanted` is asked after each temporary refusal, whether to try again.
 * A worker names the task that it has claimed.
 */
export function artifactsOn({ bus }: Mesh, tenant: string, wanted: () => boolean, claimed?: string): Artifacts {
  return new Artifacts((name, request) => persist(() => bus.artifacts(name, { ...request, claimed }), wanted), tenant);
}

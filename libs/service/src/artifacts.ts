import type { Artifact } from '#contracts';
import type { Mesh } from './mesh.js';

/** One tenant's artifacts, as state keeps them. */
export declare class Artifacts {
  /** `wanted` is asked after each temporary refusal, and says whether to try again. */
  constructor(mesh: Mesh, tenant: string, wanted: () => boolean);
  /** Without a task, it is an upload. Resolves once all of it is on disk. */
  write(
    source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    options: { task_id?: string; media_type: string },
  ): Promise<Artifact>;
  /** Each call of `chunks` reads from the start, and holds one chunk at a time. */
  open(ref: string): Promise<Artifact & { chunks: () => AsyncGenerator<Uint8Array> }>;
}

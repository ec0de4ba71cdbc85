import type { Environment } from '#service';
import { storeIn } from '../artifacts/place.js';

export interface ArtifactFacts {
  /** A folder's absolute path, or a bucket's URL. */
  place: string;
  /** Why state could not use it. */
  fault?: string;
}

/** Tries what state tries at its start, which writes nothing. Throws if the setting is wrong. */
export async function examineArtifacts(env: Environment): Promise<ArtifactFacts> {
  const { name, open } = storeIn(env);
  const facts: ArtifactFacts = { place: name };
  const store = await open({ warn: (message: unknown) => (facts.fault = String(message)) });
  await store.onModuleInit().catch((error: unknown) => (facts.fault = (error as Error).message));
  return facts;
}

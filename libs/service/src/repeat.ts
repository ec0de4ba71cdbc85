import { pause } from '#channels';
import { Refusal } from '#contracts';

/** Tries again after each temporary refusal, while `wanted` holds. Every request in the mesh is safe to repeat. */
export async function persist<T>(attempt: () => Promise<T>, wanted: () => boolean): Promise<T> {
  for (let wait = 20; ; wait = Math.min(wait * 2, 250)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Refusal && error.temporary && wanted())) throw error;
      await pause(wait);
    }
  }
}

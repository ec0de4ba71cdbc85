import { CONTEXT_CAP, isArtifactFault, must, Refusal, spilledIn, treeField } from '#contracts';
import type { Fetched, Records } from '#contracts';
import type { Artifacts } from './artifacts.js';
import { Spill } from './spill.js';

/** The rules cannot read a result that is spilled. This is what their next tick needs, if they wait for one. */
export async function fetchForReview(
  artifacts: Artifacts,
  tree: Records,
  taskId: string,
): Promise<Fetched | undefined> {
  if (tree.get(treeField.task(taskId))?.fetch_at === undefined) return undefined;
  const output = must(tree, treeField.output(taskId));
  const whole = { result: structuredClone(output.result), spilled: spilledIn(output, 'result') };
  try {
    await new Spill(artifacts, taskId, CONTEXT_CAP).fetch(whole);
    return { result: whole.result };
  } catch (error) {
    const lasting = error instanceof Refusal && (isArtifactFault(error) || error.code === 'invalid_request');
    if (lasting || error instanceof SyntaxError) return { error: error.message };
    throw error;
  }
}

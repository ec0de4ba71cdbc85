import type { Artifact, Part } from '@a2a-js/sdk';
import type { ContextPackage } from '../tasks/task.js';
import { contentOf, OURS, oursIn, partOf } from './parts.js';

const RESULT = 'result';

export const artifactOf = (artifactId: string, name: string, parts: Part[], ours?: object): Artifact => ({
  artifactId,
  name,
  description: '',
  parts,
  metadata: ours && { [OURS]: ours },
  extensions: [],
});

/** The rest of a context package, as it lies under our key. */
export function doubtsOf({ confidence, key_reasoning, sources, open_questions }: Partial<ContextPackage>): object {
  return { confidence, key_reasoning, sources, open_questions };
}

export const resultArtifact = (payload: ContextPackage): Artifact =>
  artifactOf(RESULT, RESULT, [partOf(payload.result)], doubtsOf(payload));

/**
 * What the text and data of a task's artifacts come to: one value, a list of several, or nothing. The parts of one
 * artifact may be its chunks. What another Handbrain says of its result comes with it, unchecked.
 */
export function packageOf(artifacts: Pick<Artifact, 'parts' | 'metadata'>[]): ContextPackage | undefined {
  const values = artifacts.flatMap(({ parts }) => {
    const { text, data } = contentOf(parts, '');
    return text === undefined ? data : [text, ...data];
  });
  if (values.length === 0) return undefined;
  const said = artifacts.map(({ metadata }) => oursIn(metadata)).find((ours) => 'confidence' in ours) ?? {};
  const isText = values.every((value) => typeof value === 'string');
  return { result: isText ? values.join('\n') : values.length > 1 ? values : values[0], ...doubtsOf(said) };
}

import type { Declaration } from '../directory/directory.js';
import { assertFits, MAX_DECLARED_BYTES } from '../common/limits.js';
import { compile } from './compile.js';

/** The worker checks this to name the cause, and the registry because a worker can send anything. */
export function assertDeclarable(agents: { declaration: Declaration }[]): void {
  const declarations = agents.map(({ declaration }) => declaration);
  assertFits(declarations, 'What one worker declares', MAX_DECLARED_BYTES);
  for (const { input_schema } of declarations.flatMap(({ capabilities }) => capabilities))
    if (input_schema) compile(input_schema);
}

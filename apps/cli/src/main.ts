#!/usr/bin/env node
import { withoutSecrets } from '#contracts';
import { buildProgram } from './program.js';
import { safeLine } from './terminal/text.js';

// A reader such as `head` has seen enough. That is no reason to stop a mesh.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

const program = await buildProgram(process.argv[2]);

try {
  await program.parseAsync();
} catch (error) {
  const errors: unknown[] = error instanceof AggregateError ? error.errors : [error];
  const lines = errors.map(
    (one) => `error: ${safeLine(withoutSecrets(one instanceof Error ? one.message : String(one)))}\n`,
  );
  // Exits outright, as a command that failed halfway may have left something open.
  process.stderr.write(lines.join(''), () => process.exit(1));
}

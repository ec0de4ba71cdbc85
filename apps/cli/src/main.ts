#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { withoutSecrets } from '#contracts';
import { addBackupCommands } from './backup/command.js';
import { addDemoCommand } from './demo/command.js';
import { addDoctorCommand } from './doctor/command.js';
import { addHostingCommands } from './hosting/commands.js';
import { addInitCommand } from './init.js';
import { safeLine, safeText } from './terminal/text.js';

const { version, description } = createRequire(import.meta.url)('handbrain/package.json') as {
  version: string;
  description: string;
};

// A reader such as `head` has seen enough. That is no reason to stop a mesh.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

const program = new Command('handbrain')
  .description(description)
  .version(version)
  .configureOutput({ outputError: (text, write) => write(safeText(withoutSecrets(text))) });
addInitCommand(program);
addHostingCommands(program);
addBackupCommands(program);
addDemoCommand(program);
addDoctorCommand(program);
// A service starts sooner without them.
if (!program.commands.some((command) => command.name() === process.argv[2])) {
  (await import('./commands/index.js')).addDailyCommands(program);
}
// So that `accept` has its own --version. It comes last, or the commands would inherit it.
program.enablePositionalOptions();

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

import { createRequire } from 'node:module';
import { Command } from 'commander';
import { withoutSecrets } from '#contracts';
import { addBackupCommands } from './backup/command.js';
import { addDemoCommand } from './demo/command.js';
import { addDoctorCommand } from './doctor/command.js';
import { addHostingCommands } from './hosting/commands.js';
import { addInitCommand } from './init.js';
import { safeText } from './terminal/text.js';

const { version, description } = createRequire(import.meta.url)('handbrain/package.json') as {
  version: string;
  description: string;
};

/** Has every command, or leaves out the daily ones if `wanted` names another. */
export async function buildProgram(wanted?: string): Promise<Command> {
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
  if (!program.commands.some((command) => command.name() === wanted)) {
    (await import('./commands/index.js')).addDailyCommands(program);
  }
  // So that `accept` has its own --version. It comes last, or the commands would inherit it.
  return program.enablePositionalOptions();
}

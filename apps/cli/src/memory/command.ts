import type { Command } from 'commander';
import { addChanging } from './changing.js';
import { addReading } from './reading.js';

export function addMemory(program: Command): void {
  const memory = program
    .command('memory')
    .description("Search and correct a team's memory")
    .addHelpText('after', '\nExample:\n  handbrain memory search TEAM release day');
  addReading(memory);
  addChanging(memory);
}

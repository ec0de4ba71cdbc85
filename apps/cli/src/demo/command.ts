import type { Command } from 'commander';

export function addDemoCommand(program: Command): void {
  program.command('demo').description('Run the digest team on a folder of Markdown and text files');
}

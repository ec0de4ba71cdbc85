import type { Command } from 'commander';
import { DEFAULT_DATA } from '../connection.js';

export function addDemoCommand(program: Command): void {
  program
    .command('demo')
    .description('Start a mesh, have the example team write a digest of a folder, and stop again')
    .argument('[dir]', "a folder of Markdown and text files (default: Handbrain's own docs)")
    .option('--out <file>', 'where to write the digest; only an earlier digest is replaced', 'digest.md')
    .option('--data <dir>', 'the folder that holds the mesh', DEFAULT_DATA)
    .addHelpText('after', '\nExample:\n  handbrain demo ~/notes --out notes-digest.md')
    .action(async (dir: string | undefined, options: { out: string; data: string }) => {
      const { demo } = await import('./demo.js');
      await demo({ dir, ...options });
    });
}

import { constants, copyFile, lstat, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { invocation, PACKAGE_ROOT } from './demo/package-files.js';
import { commandLine } from './terminal/hints.js';
import { safeLine } from './terminal/text.js';

const STARTER = join(PACKAGE_ROOT, 'examples', 'starter');
const FILES = ['agents.mjs', 'team.yaml'];
const STORIES = [
  'The harbour is open again. Ships are back.',
  'Bees return to the old orchard after a long and bitter winter.',
];

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description('Write first agents and a team that run as they are')
    .argument('[folder]', 'where to write them; no file in it is replaced', '.')
    .addHelpText('after', '\nExample:\n  handbrain init newsroom')
    .action(init);
}

async function init(folder: string): Promise<void> {
  // A path that starts with a dash would be taken for an option.
  const paths = FILES.map((name) => join(folder, name).replace(/^-/, './-'));
  for (const path of paths) {
    if (await lstat(path).catch(() => undefined))
      throw new Error(`${path} exists already, so nothing was written. Name another folder: handbrain init FOLDER`);
  }
  try {
    await mkdir(folder, { recursive: true });
    for (const name of FILES) await copyFile(join(STARTER, name), join(folder, name), constants.COPYFILE_EXCL);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'EEXIST' || code === 'ENOTDIR' ? 'a file is in the way' : message;
    throw new Error(`Cannot write to the folder ${folder}: ${why}`, { cause });
  }

  const command = (...words: string[]): string => `  ${commandLine(words, undefined, invocation())}`;
  console.log(`Wrote ${safeLine(paths.join(' and '))}.

Start the mesh, and leave it running:
${command('up', ...paths)}

Then, from the same place in another terminal, give a task to one agent, and one to the team:
${command('run', 'headline', '--text', STORIES[0] ?? '')}
${command('run', '--team', 'newsroom', '--input', JSON.stringify(STORIES))}`);
}

import { readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { CHECKOUT, Project } from '../support/up.js';

test('the guide works as it is written', async () => {
  const page = await readFile(join(CHECKOUT, 'docs/writing-agents/tutorial.md'), 'utf8');
  const project = await Project.create();
  await symlink(join(CHECKOUT, 'dist/bundle/main.js'), join(project.dir, 'handbrain'));
  const PATH = `${project.dir}:${process.env.PATH ?? ''}`;
  const shell = (script: string) => project.launch([script], { PATH }, ['sh', '-c']);
  let [printed, checked] = ['', 0];
  try {
    for (const [, kind, block = ''] of page.matchAll(/^```(\w+)\n(.*?)\n```$/gms)) {
      if (kind === 'text') {
        expect(printed).toContain(block);
        checked += 1;
      } else if (kind !== 'sh') {
        await project.write(/^\S+ (.*)/.exec(block)?.[1] ?? '', block);
      } else if (/^handbrain (up|worker)/.test(block)) {
        await shell(`exec ${block.replace(' up ', ' up --port 0 ')}`).ready();
      } else {
        const command = shell(block.replaceAll('TASK', /\b[0-9a-v]{26}\b/.exec(printed)?.[0] ?? ''));
        await command.exited;
        printed = command.stdout + command.stderr;
      }
    }
    expect(checked).toBe(6);
  } finally {
    await project.remove();
  }
});
